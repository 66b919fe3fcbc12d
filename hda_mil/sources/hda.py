"""HDA's layout: `hda_annotations/camNN.txt` beside `hda_image_sequences_matlab/cameraNN.seq`."""

import re
from pathlib import Path

from hda_mil.errors import InputError, NotFoundError
from hda_mil.formats.pictures import size_of
from hda_mil.formats.seq import SeqFile
from hda_mil.formats.vbb import Track, read_vbb
from hda_mil.records import Annotation, Flaw, Footage, Frame, Size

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
_FILE_NAME = re.compile(r"cam(\d+)(_rev\d)?\.txt", re.IGNORECASE)


def annotation_files(folder: Path) -> dict[str, Path]:
    """Each camera's file; a revision sorts after the file that it corrects, and so replaces it."""
    paths = sorted(folder.iterdir(), key=lambda path: path.name.lower()) if folder.is_dir() else []
    return {match[1]: path for path in paths if (match := _FILE_NAME.fullmatch(path.name))}


def read_camera(camera: str, path: Path, video_folder: Path) -> Footage:
    n_frames, tracks = read_vbb(path)
    video = video_folder / f"camera{camera}.seq"
    size = _frame_size(camera, video, path, n_frames)
    found: list[list[Annotation]] = [[] for _ in range(n_frames)]
    for number, track in enumerate(tracks):
        for frame, annotation in enumerate(_annotations(track, str(number)), track.start):
            found[frame].append(annotation)
    frames = [Frame(camera, key, size, tuple(annotations)) for key, annotations in enumerate(found)]
    return Footage(camera, frames, video, [path])


def _annotations(track: Track, name: str) -> list[Annotation]:
    kind = re.sub(r"(\d+|unk)$", "", track.label.lower())  # person032 and personUnk are both persons
    label = "person" if kind == "crowd" else kind
    flaws: list[Flaw | None] = ["crowd" if kind == "crowd" else "occluded" if flag else None for flag in track.occluded]
    return [Annotation(label, box, name, flaw) for box, flaw in zip(track.boxes, flaws, strict=True)]


def _frame_size(camera: str, video: Path, annotations: Path, n_frames: int) -> Size:
    if video.is_file():
        frames = SeqFile(video)
        if len(frames) < n_frames:
            raise InputError(
                f"{video}: ends before frame {len(frames)}, but {annotations.name} covers {n_frames} frames. "
                "Use the video that was annotated."
            )
        return size_of(frames.first_frame())
    if camera not in _SIZES:
        raise NotFoundError(
            f"{video}: no such video. Camera {camera} is not one of HDA's, so only its video can give the size "
            "of its frames. Put it there, or name its folder in source.images."
        )
    return _SIZES[camera]
