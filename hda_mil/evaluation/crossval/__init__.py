"""Repeated cross-validation on sets of bags, and which method it shows to be better."""
