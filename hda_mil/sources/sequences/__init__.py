"""What all readers share: matching boxes with a video's frames (`clips.py`) or with pictures (`stills.py`)."""
