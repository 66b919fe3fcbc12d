"""Making the index of newly drawn manifests."""

from contextlib import suppress

from hda_mil.core.records import Video
from hda_mil.errors import InputError
from hda_mil.manifests.index import Index
from hda_mil.sampling.groups import find_episodes
from hda_mil.sampling.settings import BagSettings
from hda_mil.sampling.split import FramesBySequence, Split
from hda_mil.sources.dataset import Dataset
from hda_mil.sources.pixels import open_frames, pixel_source
from hda_mil.sources.signatures import FrameSignature, sign_video
from hda_mil.system.files import checksum


def make_index(dataset: Dataset, splits: list[Split], bags: BagSettings, seed: int, manifests: dict[str, str]) -> Index:
    """The index without its signatures, for which no frame is decoded. `manifests` are the files' checksums."""
    split = splits[0]
    split_by_replicate = any(each is not split for each in splits)
    tested = {name: frames for each in splits for name, frames in each.test.items()}
    used = [dataset.sequences[name] for name in sorted(split.train | split.test)]
    files = sorted({path.relative_to(dataset.root).as_posix() for each in used for path in each.annotation_files})
    by_whole_sequences = not split.left_out and all(
        len(frames) == len(dataset.sequences[name].frames) for part in split for name, frames in part.items()
    )
    source, pictures = dataset.settings, None
    if by_whole_sequences and not split_by_replicate:
        source = source.model_copy(update={"train": tuple(split.train), "test": tuple(split.test)})
    elif not split_by_replicate:
        pictures = {str(part): _names(of_part) for part, of_part in split.parts.items()}
    return Index(
        seed=seed,
        replicates=len(splits),
        source=source,
        bags=bags,
        synthetic=dataset.synthetic,
        pictures=pictures,
        sequences={footage.name: pixel_source(footage, dataset.root) for footage in used},
        episodes={
            name: sorted({int(episode.start) for episode in find_episodes([frames]).values()})
            for name, frames in tested.items()
            if isinstance(dataset.sequences[name], Video)
        },
        annotations={name: checksum(dataset.root / name) for name in files},
        manifests=manifests,
        groups=split.survey.groups,
        left_out=split.left_out,
        split_by_replicate=split_by_replicate,
    )


def add_signatures(index: Index, dataset: Dataset, split: Split, signed: dict[str, list[FrameSignature]]) -> None:
    """Record what the pixels look like, as far as they are at hand. `signed` remembers the videos between calls."""
    for name, frames in (*split.train.items(), *split.test.items()):
        footage = dataset.sequences[name]
        if isinstance(footage, Video):
            with suppress(InputError):  # manifests can be built before the video comes
                if name not in signed:
                    reader = open_frames(dataset.root, name, index.sequences[name], index.source)
                    signed[name] = sign_video(reader, footage.frames)
                index.video_signatures[name] = signed[name]
        else:
            for frame in frames:
                if signature := split.survey.signatures.get((name, str(frame.key))):
                    index.still_signatures.setdefault(name, {})[str(frame.key)] = signature


def _names(part: FramesBySequence) -> dict[str, list[str]]:
    return {sequence: [str(frame.key) for frame in frames] for sequence, frames in part.items()}
