"""The report of a study of grid bags."""
