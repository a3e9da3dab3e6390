"""Playing: sessions, turns, and the way to the oracle."""
