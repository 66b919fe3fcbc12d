"""Whether two thumbnails show the same picture.

Fine detail decides, whatever the brightness and contrast, after flips, quarter turns and a slight crop or tilt have
been undone. Shapes alone are no evidence: two parts on one conveyor belt have the same outline.
"""

from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from hda_mil.sources.thumbnails import SIDE, Thumbnail, thumbnail

Floats = NDArray[np.float32]
Level = TypeVar("Level", bound=np.generic)

# Correlations. Of detail, different photographs reach 0.3, and different parts of one make and pose 0.6.
_SAME_DETAIL = 0.75
_SAME_GRAIN = 0.9  # for pictures with nothing but grain
_SIMILAR_LAYOUT = 0.3
_ROUGHLY_ALIGNED = 0.7

_TEXTURED_SHARE = 0.05
_FAINT_SHARE = 0.3
_FLAT = 2  # grey levels from the darkest to the brightest
_SAME_LEVEL = 16  # grey levels by which encoding may move a pixel of a thumbnail
_MARGIN = 6  # pixels of a thumbnail that a crop or tilt may have lost


def is_flat(picture: Thumbnail) -> bool:
    return bool(np.ptp(picture) <= _FLAT)


def is_textured(picture: Thumbnail) -> bool:
    """Pictures that are not would match each other by chance."""
    return _texture(picture) >= _TEXTURED_SHARE


def is_faint(picture: Thumbnail) -> bool:
    """Whether it has so little texture that a copy may be missed, unless their grain is compared."""
    return _texture(picture) < _FAINT_SHARE


def layout_correlation(first: Thumbnail, second: Thumbnail) -> float:
    """High for two views of one scene, even if the camera has moved a little."""
    return _correlation(_detail(_shrunk(first, 16), 7), _detail(_shrunk(second, 16), 7))


def shows_background(picture: Thumbnail, background: Thumbnail) -> bool:
    """Whether much of it has the very levels of a textured background."""
    return bool(np.mean(cv2.absdiff(picture, background) <= 1) > 0.5) and is_textured(background)


def agree_everywhere(first: Thumbnail, second: Thumbnail) -> bool:
    """Whether no spot differs, but for brightness and contrast. On one background, only the objects can tell."""
    levels, other = first - first.mean(), second - second.mean()
    other *= levels.std() / max(other.std(), 1e-6)
    return any(np.abs(levels - turned).max() <= _SAME_LEVEL for turned in turns(other))


def are_one_picture(first: Thumbnail, second: Thumbnail) -> bool:
    """Both must be textured."""
    layout = of_length_one(_fine(_shrunk(first, 16), 7))
    other = of_length_one(_fine(_shrunk(second, 16), 7))
    fits = [np.vdot(layout, turned) for turned in turns(other)]
    if max(fits) < _SIMILAR_LAYOUT:
        return False
    detail = of_length_one(_detail(first, 5))
    as_they_are = float(max(np.vdot(detail, turned) for turned in turns(of_length_one(_detail(second, 5)))))
    if not _has_shapes(first):
        return as_they_are >= _SAME_GRAIN
    if as_they_are >= _SAME_DETAIL:
        return True
    aligned = _aligned(turns(second)[np.argmax(fits)], first)
    if aligned is None or _is_mostly_plain(first) or _is_mostly_plain(second):  # lone shapes always stretch to fit
        return False
    inner = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    return _correlation(detail[inner], _detail(aligned, 5)[inner]) >= _SAME_DETAIL


def turns(picture: NDArray[Level]) -> list[NDArray[Level]]:
    """The eight ways to flip and turn it."""
    return [side[::down, ::across] for side in (picture, picture.T) for down in (1, -1) for across in (1, -1)]


def _texture(picture: Thumbnail) -> float:
    """The share of it with a mixed derivative, which plain grounds, ramps and upright edges lack."""
    mixed = np.diff(np.diff(thumbnail(picture, SIDE // 2).astype(int), axis=0), axis=1)
    return float(np.mean(np.abs(mixed) > 2))


def _has_shapes(picture: Thumbnail) -> bool:
    return bool(_shrunk(picture, 16).var() >= picture.var() / 2)


def _is_mostly_plain(picture: Thumbnail) -> bool:
    return bool(np.count_nonzero(np.abs(_fine(picture, 5)) < 0.3) > picture.size / 2)


def _aligned(picture: Thumbnail, target: Thumbnail) -> Thumbnail | None:
    """`picture` under the affine map that fits it to `target`, found at half size and then refined."""
    picture = np.ascontiguousarray(picture)
    halves = _detail(_shrunk(target, SIDE // 2), 7), _detail(_shrunk(picture, SIDE // 2), 7)
    try:
        fit, warp = _refined(*halves, np.eye(2, 3, dtype=np.float32), blur=3)
        if fit < _ROUGHLY_ALIGNED:
            return None
        warp[:, 2] *= 2
        _, warp = _refined(_detail(target, 7), _detail(picture, 7), warp, blur=1)
    except cv2.error:  # how OpenCV says that the two do not converge
        return None
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(picture, warp, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def _refined(target: Floats, picture: Floats, warp: Floats, blur: int) -> tuple[float, Floats]:
    """Evangelidis and Psarakis's maximisation of the enhanced correlation coefficient."""
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01
    everywhere = np.ones(picture.shape, np.uint8)
    fit, better = cv2.findTransformECC(target, picture, warp, cv2.MOTION_AFFINE, until, everywhere, blur)
    return fit, np.asarray(better, np.float32)


def _shrunk(picture: Thumbnail, side: int) -> Floats:
    return np.asarray(cv2.resize(picture.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA), np.float32)


def _fine(picture: Thumbnail | Floats, reach: int) -> Floats:
    """What a blur over `reach` pixels takes away."""
    levels = picture.astype(np.float32)
    return np.asarray(levels - cv2.blur(levels, (reach, reach)), np.float32)


def _detail(picture: Thumbnail | Floats, reach: int) -> Floats:
    """`_fine`, with faint texture counting as much as strong edges."""
    fine = _fine(picture, reach)
    return np.asarray(fine / (cv2.blur(np.abs(fine), (reach, reach)) + 1), np.float32)


def _correlation(first: Floats, second: Floats) -> float:
    return float(np.vdot(of_length_one(first), of_length_one(second)))


def of_length_one(values: Floats) -> Floats:
    return np.asarray(values / max(float(np.linalg.norm(values)), 1e-6), np.float32)
