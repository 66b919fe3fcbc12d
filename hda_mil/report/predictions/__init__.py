"""What `predict` writes: the table, the heat maps and the page."""
