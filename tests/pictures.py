"""Pictures that look like photographs, and small data sets of them."""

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


def write_spotted(folder, count=24):
    """Pictures in `images/`, of which every other has a red square. Return each one's name and its square, or None."""
    squares = {}
    for number in range(count):
        picture, name = photograph(number, (96, 64)), f"{number}.png"
        squares[name] = (number, 10, number + 40, 50) if number % 2 else None
        if squares[name]:
            picture.paste("red", squares[name])
        save(picture, folder / "images" / name)
    return squares


def write_masks(folder, squares):
    for name, square in squares.items():
        mask = Image.new("L", (96, 64))
        if square:
            mask.paste(255, square)
        save(mask, folder / "masks" / name)
