"""What the referee and its client both need of URLs, text and HTTP. None of it is public."""
