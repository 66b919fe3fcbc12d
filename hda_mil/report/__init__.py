"""Figures, tables and the HTML page, from a run's results."""
