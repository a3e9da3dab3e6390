"""Bytes of a page -> clean text. Only `worker` is imported by the main process."""
