"""Telling a JPEG's harmless quirks from damage."""
