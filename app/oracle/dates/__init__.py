"""Rulings on the subject's own dates, computed because models invert comparisons."""
