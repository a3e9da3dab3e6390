"""The other side of the wire: what `q20 bench` and `q20 play` are made of."""
