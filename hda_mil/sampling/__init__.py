"""Frames to bags: which frames qualify, where windows go, and what makes a set."""
