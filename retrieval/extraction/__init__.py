"""Bytes of a page -> clean text. Only `worker` and `lines` are imported by the main process."""

# Raise it whenever a source would give other text or other sentences than before. Stored fetches
# are then made again, and the oracle's id changes.
EXTRACTION_VERSION = 4
