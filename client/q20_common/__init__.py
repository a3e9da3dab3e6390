"""What the referee and its client both need of URLs, text and HTTP. None of it is public."""

VERSION = "0.3.0"  # of the referee and of the client, which are released together
