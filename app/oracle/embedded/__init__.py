"""The back end that rules on the CPU, with no key."""
