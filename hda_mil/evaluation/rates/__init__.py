"""The numbers that only a study of several rates of positives has."""
