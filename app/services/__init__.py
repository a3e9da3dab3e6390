"""The use cases. Every door calls these, so the rules, limits and reveal check exist once."""
