"""What the referee and its client both need. None of it is public under these names."""

VERSION = "0.3.0"  # of the referee and of the client, which are released together
