"""A model's predictions for pictures and frames."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from hda_mil.core.records import Size, scaled_size
from hda_mil.errors import InputError
from hda_mil.features.kinds import feature_kind
from hda_mil.formats.pictures import Pixels, size_of
from hda_mil.mil.bags import Array
from hda_mil.models.grey import in_grey
from hda_mil.models.inputs import Part, Place, Skipped, skipped_for
from hda_mil.models.model import Model, PictureSettings
from hda_mil.models.tiling import Tiling
from hda_mil.sources.pixels import rescaled

Rectangle = tuple[int, int, int, int]
"""x, y, width and height."""

_PIXELS_IN_BATCH = 2**21


class Prediction(NamedTuple):
    """For one picture or frame. It has no window and no heat if the learner scores no instances."""

    place: Place
    size: Size
    log_odds: float
    window: Rectangle | None = None
    """The best one, in the picture's own pixels."""
    heat: NDArray[np.uint8] | None = None
    """For each of the tiling's corners, from 0 to 255: see `window_heat`."""

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


def is_positive(probability: float) -> bool:
    return probability > 0.5


def tiling_of(model: Model, name: str) -> Tiling:
    """The model's tiling, if this machine can compute the features on which it was trained."""
    if model.pictures is None:
        raise InputError(
            f"{name}: is a model for bags, and does not know how to get features from a picture. Give it a bag file, "
            "or train a model on a run with channel or network features."
        )
    return tiling_for(model.pictures, name)


def tiling_for(settings: PictureSettings, name: str) -> Tiling:
    """`name` is that of the model or the run which has these settings, for errors."""
    try:
        kind = feature_kind(settings.features, settings.window)
        here = kind.full_identity()
    except InputError as error:
        raise InputError(f"{name}: its features cannot be computed here. {error}") from error
    if difference := features_difference(settings.identity, here):
        raise InputError(
            f"{name}: its features cannot be computed here: {difference}. Use the network and the release of hda-mil "
            "that it was trained with, or train it again."
        )
    return Tiling(kind, settings.stride, settings.scale, settings.exclude)


def features_difference(trained: dict[str, object], given: dict[str, object]) -> str | None:
    """The first thing in which two identities of features differ.

    What the recipe asked for and what a network is called do not count, since the rest says what came of them.
    """
    for key, value in trained.items():
        if key != "model" and not key.endswith(" asked") and given.get(key) != value:
            return f"the model was trained with {key} {value}, not {given.get(key)}"
    return None


def predict_part(model: Model, tiling: Tiling, part: Part) -> tuple[list[Prediction], list[Skipped]]:
    """The predictions in order, and what has none."""
    predictions: list[Prediction] = []
    skipped: list[Skipped] = []

    def usable() -> Iterator[tuple[Place, Size, Pixels]]:
        for item in part.read():
            if isinstance(item, Skipped):
                skipped.append(item)
                continue
            place, pixels = item
            try:
                tiling.check(size_of(pixels), str(place))
            except InputError as error:
                skipped.append(skipped_for(place.file, error))
                continue
            if model.pictures and model.pictures.grey:
                pixels = in_grey(pixels)
            yield place, size_of(pixels), rescaled(pixels, tiling.scale)

    for batch in _batches(usable()):
        places, sizes, pictures = zip(*batch, strict=True)
        log_odds, scores = model.score_bags_and_instances(tiling.bags(pictures), rough=True)
        for i, (place, size) in enumerate(zip(places, sizes, strict=True)):
            prediction = Prediction(place, size, float(log_odds[i]))
            predictions.append(prediction if scores is None else _with_windows(prediction, scores[i], tiling))
    return predictions, skipped


def window_heat(scores: Array, probability: float) -> NDArray[np.uint8]:
    """How hot each window is drawn, from 0 to 255.

    Each learner's scores have a unit of their own, and attention compares windows only within one picture. So the scale
    is the picture's probability, which the best window gets. The heat falls from there to nothing at the median window,
    or at the score 0 if most windows are positive.
    """
    best, background = scores.max(), min(np.median(scores), 0)
    if best == background:
        shares = (scores == best).astype(float)
    else:
        shares = np.clip((scores - background) / (best - background), 0, 1)
    return np.round(255 * probability * shares).astype(np.uint8)


def _batches(pictures: Iterable[tuple[Place, Size, Pixels]]) -> Iterator[list[tuple[Place, Size, Pixels]]]:
    batch, pixel_count = [], 0
    for place, size, pixels in pictures:
        batch.append((place, size, pixels))
        pixel_count += pixels.size // 3
        if pixel_count >= _PIXELS_IN_BATCH:
            yield batch
            batch, pixel_count = [], 0
    if batch:
        yield batch


def _with_windows(prediction: Prediction, scores: Array, tiling: Tiling) -> Prediction:
    scaled = scaled_size(prediction.size, tiling.scale)
    corner = tiling.corners(scaled)[scores.argmax()]
    to_own_pixels = np.divide(prediction.size, scaled)
    left, top = np.round(corner * to_own_pixels).astype(int).tolist()
    right, bottom = np.round((corner + tiling.window) * to_own_pixels).astype(int).tolist()
    window = left, top, right - left, bottom - top
    return prediction._replace(window=window, heat=window_heat(scores, prediction.probability))
