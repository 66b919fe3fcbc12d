"""Output folders: whose each file is, and whether it is still up to date."""
