"""Masks that are pictures: which picture each belongs to, and what its values mean."""
