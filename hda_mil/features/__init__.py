"""Pixels to numbers: channels, rectangles and extraction."""
