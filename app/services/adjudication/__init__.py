"""The way to the oracle: the queue, the budget, and keeping what it rules."""
