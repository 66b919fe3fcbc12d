"""HDA's layout: `hda_annotations/camNN.txt` beside `hda_image_sequences_matlab/cameraNN.seq`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from hda_mil.core.records import Annotation, Flaw, Footage, Frame, Video
from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.annotations.vbb import Track, read_vbb
from hda_mil.sources.readers.base import Reader, Split
from hda_mil.sources.sequences.clips import Clip, gather_clip
from hda_mil.sources.sequences.numbering import Fixed
from hda_mil.sources.tree import Tree, inside
from hda_mil.system.files import head

ANNOTATIONS = "hda_annotations"
VIDEO = "hda_image_sequences_matlab"
SYNTHETIC_MARKER = "SYNTHETIC.txt"
PAPER_TRAIN = ("53", "56", "57", "58")
PAPER_TEST = ("50", "59")
HOW_TO_GET_VIDEO = (
    "HDA's makers give its video out on request: see http://vislab.isr.ist.utl.pt/hda-dataset/. "
    f"Put the cameraNN.seq files in {VIDEO}/, or pass --data if they are elsewhere."
)

_SIZES = {
    **dict.fromkeys(("02", "17", "18", "19", "40"), (640, 480)),
    **{str(camera): (1280, 800) for camera in range(50, 60)},
    "60": (2560, 1600),
}
_FILE_NAME = re.compile(r"cam(\d+)(?:_rev(\d+))?\.txt", re.IGNORECASE)


def recognises(path: Path) -> bool:
    return bool(_FILE_NAME.fullmatch(path.name)) and (path.parent.name.lower() == ANNOTATIONS or b"vbb" in head(path))


def resembles(path: Path, tree: Tree, is_near: bool) -> bool:
    return is_near and bool(_FILE_NAME.fullmatch(path.name))


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    paths = [path for path in paths if path.parent.name.lower() == ANNOTATIONS] or paths
    if len(folders := sorted({tree.relative(path.parent) for path in paths})) > 1:
        raise InputError(f"{tree.root}: has cameras in {' and '.join(folders)}. Name one in source.annotations.")
    return [_camera(camera, path, tree) for camera, path in latest_revisions(paths).items()]


def latest_revisions(paths: Iterable[Path]) -> dict[str, Path]:
    """Each camera's file. `cam50_rev1.txt` replaces `cam50.txt`, and `cam50_rev2.txt` replaces both."""
    revisions = [(match[1], int(match[2] or -1), path) for path in paths if (match := _FILE_NAME.fullmatch(path.name))]
    return {camera: path for camera, _, path in sorted(revisions)}


def find_pixels(camera: str, tree: Tree) -> Path:
    """The camera's video or folder of extracted frames or, where there is none, the video's usual place."""
    usual = inside(tree.root, tree.settings.images or VIDEO) / f"camera{camera}.seq"
    name = re.compile(rf"(cam|camera)[-_]?{re.escape(camera)}", re.IGNORECASE)
    if usual.is_file():
        return usual
    return next((path for path in tree.videos + tree.picture_folders if name.fullmatch(path.stem)), usual)


def _find_late_pixels(camera: str, tree: Tree) -> Path:
    path = find_pixels(camera, tree)
    if not path.exists():
        raise NotFoundError(f"{path}: no such video. {HOW_TO_GET_VIDEO}")
    return path


def _paper_split(cameras: Collection[str]) -> Split | None:
    """The paper's split applies as soon as one of its cameras is there."""
    if any(camera in PAPER_TRAIN + PAPER_TEST for camera in cameras):
        return Split(PAPER_TRAIN, PAPER_TEST)
    return None


def _current_files(recorded: Collection[Path], cameras: Collection[str]) -> list[Path]:
    """A newer revision may have been put beside a recorded file."""
    folders = {path.parent for path in recorded if path.parent.is_dir()}
    neighbours = [path for folder in folders for path in folder.iterdir()]
    latest = latest_revisions([*recorded, *neighbours])
    return [path for camera, path in latest.items() if camera in cameras]


def _camera(camera: str, path: Path, tree: Tree) -> Footage:
    n_frames, tracks = read_vbb(path)
    found = defaultdict(list)
    for number, track in enumerate(tracks):
        for frame, annotation in enumerate(_annotations(track, str(number)), track.start):
            found[frame].append(annotation)
    pixels = find_pixels(camera, tree)
    if pixels.exists():
        footage = gather_clip(Clip(camera, found, Fixed(range(n_frames)), pixels, [path]), tree)
        _check_boxes_fit(footage, tracks)
        return footage
    if camera not in _SIZES:
        raise NotFoundError(
            f"{pixels}: no such video. Camera {camera} is not one of HDA's, so only its video can give the size "
            "of its frames. Put it there, or name its folder in source.images."
        )
    frames = [Frame(camera, key, _SIZES[camera], tuple(found.get(key, ()))) for key in range(n_frames)]
    return Video(name=camera, frames=frames, pixels=pixels, annotation_files=[path], size=_SIZES[camera])


def _annotations(track: Track, name: str) -> list[Annotation]:
    kind = re.sub(r"(\d+|unk)$", "", track.label.lower())  # person032 and personUnk are both persons
    label = "person" if kind == "crowd" else kind
    flaws: list[Flaw | None] = ["crowd" if kind == "crowd" else "occluded" if flag else None for flag in track.occluded]
    return [Annotation(label, box, name, flaw) for box, flaw in zip(track.boxes, flaws, strict=True)]


def _check_boxes_fit(footage: Footage, tracks: list[Track]) -> None:
    """The annotations state no size. But HDA's boxes end at the frame's edge, and its cameras' sizes are known."""
    if footage.name in _SIZES and footage.frames and (size := footage.frames[0].size) != _SIZES[footage.name]:
        boxes = [box for track in tracks for box in track.boxes]
        if size > _SIZES[footage.name] or any(box.right > size[0] + 1 or box.bottom > size[1] + 1 for box in boxes):
            raise InputError(
                "{}: its frames are {}×{}, but HDA's camera {} was annotated at {}×{}. Use the original video.".format(
                    footage.pixels, *size, footage.name, *_SIZES[footage.name]
                )
            )


READER = Reader(
    suffixes=(".txt",),
    recognises=recognises,
    resembles=resembles,
    read=read,
    needs_usual_names=True,
    default_split=_paper_split,
    find_late_pixels=_find_late_pixels,
    current_files=_current_files,
)
