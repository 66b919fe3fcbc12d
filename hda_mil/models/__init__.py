"""Saving, loading and applying a fitted learner."""
