"""How sessions, runs and boards end, and the figures that they leave."""
