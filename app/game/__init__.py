"""The rules of the game. Values in, values out: no I/O and no clock."""
