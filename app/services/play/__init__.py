"""Playing: practice, sessions and turns."""
