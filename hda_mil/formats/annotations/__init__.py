"""The syntax of annotation files. What their contents mean is decided in `sources/readers/`."""
