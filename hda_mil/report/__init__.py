"""Draws and words what `evaluation` computed: figures, tables and the HTML page."""
