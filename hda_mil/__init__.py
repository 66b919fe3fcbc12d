"""hda-mil."""
