"""All the pictures and videos of one job: a pass that scores them, and a second over the few that are drawn."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

from hda_mil.formats.pictures import Pixels
from hda_mil.models.applying import Prediction, predict_part
from hda_mil.models.inputs import Part, Place, Skipped, is_video, open_sound_frames, stills_parts, video_parts
from hda_mil.models.model import Model
from hda_mil.models.tiling import Tiling
from hda_mil.system.parallel import in_parallel

_FRAMES_IN_PART = 32
_FRAMES_IN_SLOW_PART = 4


class Footage:
    """Making one counts the videos' frames."""

    def __init__(self, files: list[Path], jobs: int | None) -> None:
        self._files = files
        self._jobs = jobs
        self._first_reasons: dict[Path, str] = {}
        self._frames_scored: Counter[Path] = Counter()
        paths = list(filter(is_video, files))
        opened = list(in_parallel(open_sound_frames, paths, jobs=jobs, title="videos"))
        self._videos = {video.path: video for video, _ in opened if video is not None}
        self._note(skipped for _, skipped in opened if skipped)

    @property
    def video_lengths(self) -> dict[Path, int]:
        return {file: len(video) for file, video in self._videos.items()}

    @property
    def skipped(self) -> list[Skipped]:
        """Each file once, in the order of the files."""
        return [Skipped(file, self._reason(file)) for file in self._files if file in self._first_reasons]

    def predictions(self, model: Model, tiling: Tiling) -> Generator[Prediction]:
        """In the order of the files. The parts, and so the results, do not depend on the number of cores."""
        every_frame = {file: range(length) for file, length in self.video_lengths.items()}
        parts = self._parts(self._files, every_frame, _FRAMES_IN_SLOW_PART if tiling.kind.is_slow else _FRAMES_IN_PART)
        work = partial(predict_part, model, tiling)
        with closing(in_parallel(work, parts, jobs=self._jobs, title="predicting", on="cluster")) as results:
            for predictions, skipped in results:
                self._note(skipped)
                self._frames_scored.update(each.place.file for each in predictions if each.place.frame is not None)
                yield from predictions

    def revisit(self, places: Iterable[Place], visit: Callable[[Place, Pixels], None]) -> None:
        """Read these pictures and frames again, and call `visit` on each. It runs in several threads."""
        frames: dict[Path, list[int]] = {}
        for file, frame in places:
            frames.setdefault(file, []).append(frame or 0)
        parts = self._parts(list(frames), {file: sorted(each) for file, each in frames.items()}, _FRAMES_IN_SLOW_PART)

        def visit_part(part: Part) -> list[Skipped]:
            gone = []
            for item in part.read():
                if isinstance(item, Skipped):
                    gone.append(item)
                else:
                    visit(*item)
            return gone

        for gone in in_parallel(visit_part, parts, jobs=self._jobs, title="heat maps"):
            self._note(gone)

    def _parts(self, files: list[Path], frames: Mapping[Path, Iterable[int]], length: int) -> list[Part]:
        parts = []
        for are_videos, together in groupby(files, key=is_video):
            if are_videos:
                for file in filter(self._videos.__contains__, together):
                    parts += video_parts(self._videos[file], frames[file], length)
            else:
                parts += stills_parts(list(together), length)
        return parts

    def _note(self, skipped: Iterable[Skipped]) -> None:
        for file, reason in skipped:
            self._first_reasons.setdefault(file, reason)

    def _reason(self, file: Path) -> str:
        reason, scored = self._first_reasons[file], self._frames_scored[file]
        return f"{reason} Frames that have a prediction all the same: {scored:,}." if scored else reason
