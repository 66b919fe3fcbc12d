"""A mask for each picture: in folders that mirror the pictures', beside them, or in CDnet's layout."""

from collections import defaultdict
from pathlib import Path

from hda_mil.core.records import Annotation, Footage, Frame, FrameKey, Stills, Video
from hda_mil.errors import InputError, NotFoundError
from hda_mil.sources.masks.cdnet import Scene, find_scenes
from hda_mil.sources.masks.pairing import Pair, find_masks, has_masks, pair_masks
from hda_mil.sources.masks.scanning import Scanned, scan_masks
from hda_mil.sources.readers.base import Layout, Reader
from hda_mil.sources.readers.class_names import class_keys
from hda_mil.sources.sequences.parts import part_named
from hda_mil.sources.settings import SourceSettings
from hda_mil.sources.tree import Tree


def read(paths: list[Path], tree: Tree) -> list[Footage]:
    if not paths:
        raise NotFoundError(
            f"{tree.root}: holds no masks with their pictures. Name the masks' folder in source.annotations; "
            "docs/masks-and-labels.md shows the layouts."
        )
    if scenes := find_scenes(paths, tree):
        pairs = [pair for scene in scenes for pair in scene.pairs.values()]
        scanned = scan_masks(pairs, tree.settings, is_cdnet=True)
        return [_video(scene, scanned, tree) for scene in scenes]

    pairs = pair_masks(paths, tree)
    scanned = scan_masks(pairs, tree.settings, is_cdnet=False)
    _check_classes_choose_no_folder(scanned, tree)
    by_folder = defaultdict(list)
    for pair in pairs:
        by_folder[pair.picture.parent].append(pair)
    return [_stills(folder, its_pairs, scanned, tree) for folder, its_pairs in by_folder.items()]


def _check_classes_choose_no_folder(scanned: dict[Path, Scanned], tree: Tree) -> None:
    """With `source.classes = "crack"`, the masks of `hole/` would be called cracks."""
    if tree.settings.classes == SourceSettings().classes:
        return
    wanted = class_keys(tree.settings.classes)
    folders = sorted({picture.parent for picture, found in scanned.items() if found.box})
    others = [folder for folder in folders if wanted.isdisjoint(class_keys(tree.relative(folder).split("/")))]
    if 0 < len(others) < len(folders):
        raise InputError(
            f"{others[0]}: its masks mark objects too, and source.classes does not choose among masks. Leave that "
            'setting out to use them all. To use the folders as classes, without masks, set source.format = "labels".'
        )


def _video(scene: Scene, scanned: dict[Path, Scanned], tree: Tree) -> Video:
    first, *others = (pair.picture for pair in scene.pairs.values())
    size = scanned[first].mask.size
    for picture in others:
        if scanned[picture].mask.size != size:
            raise InputError(f"{picture}: has another size than {first.name}. A video's frames must have one size.")
    first_number = 0 if 0 in scene.pairs else 1
    by_key: dict[FrameKey, Scanned] = {
        number - first_number: scanned[pair.picture] for number, pair in scene.pairs.items()
    }
    frames = _frames(scene.name, by_key, tree)
    part = part_named(tree.relative(scene.folder))
    return Video(
        name=scene.name,
        frames=frames,
        pixels=scene.folder,
        annotation_files=[pair.mask for pair in scene.pairs.values() if pair.mask],
        notes=_notes(len(by_key) - len(frames), "frames"),
        parts={frame.key: part for frame in frames} if part else {},
        size=size,
        first_number=first_number,
    )


def _stills(folder: Path, pairs: list[Pair], scanned: dict[Path, Scanned], tree: Tree) -> Stills:
    name = tree.relative(folder)
    frames = _frames(name, {pair.picture.name: scanned[pair.picture] for pair in pairs}, tree)
    part = part_named(name)
    return Stills(
        name=name,
        frames=frames,
        pixels=folder,
        annotation_files=[pair.mask for pair in pairs if pair.mask],
        notes=_notes(len(pairs) - len(frames), "pictures"),
        parts={frame.key: part for frame in frames} if part else {},
        sizes={str(frame.key): frame.size for frame in frames},
    )


def _frames(sequence: str, by_key: dict[FrameKey, Scanned], tree: Tree) -> list[Frame]:
    frames = []
    for key, (mask, box, is_labelled) in by_key.items():
        if is_labelled:
            annotations = (Annotation(tree.settings.classes[0], box),) if box else ()
            frames.append(Frame(sequence, key, mask.size, annotations, mask=mask))
    return frames


def _notes(unlabelled: int, what: str) -> list[str]:
    if not unlabelled:
        return []
    return [f"{unlabelled} {what} are not labelled (every pixel of their masks is ignored), and are left out"]


READER = Reader(layout=Layout(lambda tree, _: has_masks(tree), find_masks), read=read)
