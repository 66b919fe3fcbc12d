"""Finding the stills that are copies of one picture, or frames of one video. Start at `groups.py`."""
