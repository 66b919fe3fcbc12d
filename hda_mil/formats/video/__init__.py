"""Video files to frames, by exact frame number. `files.open_video` opens any of them."""
