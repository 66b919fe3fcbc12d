"""The numbers that only a study of grid bags has."""
