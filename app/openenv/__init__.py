"""OpenEnv's protocol, as one more door on practice."""
