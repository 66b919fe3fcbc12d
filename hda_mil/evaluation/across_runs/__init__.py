"""The numbers that compare several runs."""
