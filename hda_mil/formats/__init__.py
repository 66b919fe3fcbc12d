"""One file a format: bytes to records and back, with no policy."""
