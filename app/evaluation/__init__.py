"""Measures an oracle: `labels` reads a file, `trials` asks, and `report` counts."""
