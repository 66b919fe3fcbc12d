"""Folds, model selection, metrics and tables."""
