"""A folder on disk to sequences of annotated frames."""
