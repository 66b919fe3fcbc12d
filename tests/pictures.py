"""Pictures for tests of what is a copy."""

import cv2
import numpy as np
from PIL import Image


def photograph(seed, size=(192, 128)):
    """Clouds, with as much in each octave of detail as a photograph has."""
    random = np.random.RandomState(seed)
    octaves = (cv2.resize(random.normal(size=(side, side)), size) for side in (4, 8, 16, 32, 64))
    return Image.fromarray((110 + 22 * sum(octaves)).clip(0, 255).astype(np.uint8)).convert("RGB")


def save(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
