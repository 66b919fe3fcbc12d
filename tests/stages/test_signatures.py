"""Manifests tell other pixels from the same ones encoded anew."""

import cv2
import numpy as np
import pytest
import simplejpeg
from PIL import Image

import hda_mil
from hda_mil import InputError, Recipe
from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Frame
from hda_mil.formats.video.seq import SeqFile, write_seq
from hda_mil.manifests.matching import check_pixels
from hda_mil.sources.pixels import VideoSource, open_frames
from hda_mil.sources.signatures import check_video, sign_video
from tests.pictures import photograph, save
from tests.sampling.test_leaks import FEW, lay_out

VIDEO = "hda_image_sequences_matlab/camera84.seq"


def frames_of(path):
    video = SeqFile(path)
    return list(video.read(range(len(video))))


def film(path, frames, quality=85):
    with path.open("wb") as file:
        jpegs = (simplejpeg.encode_jpeg(frame, quality) for frame in frames)
        write_seq(file, frames[0].shape[1::-1], len(frames), jpegs)


@pytest.mark.parametrize("shift", [-1, 1, 3, 19])
def test_a_shifted_video_is_refused(finished, own_scene, refused, shift):
    """After 19 frames, the next figure is at the same point of its walk through the same room."""
    frames = frames_of(own_scene / VIDEO)
    film(own_scene / VIDEO, frames[shift:] + frames[:shift])
    assert "camera84.seq: is not the video" in refused("verify", finished, "--data", own_scene)


@pytest.mark.parametrize("levels", [(1, 0), (219 / 255, 16)], ids=["full range", "studio range"])
def test_a_video_encoded_anew_passes(finished, own_scene, levels):
    gain, offset = levels
    film(own_scene / VIDEO, [np.uint8(gain * frame + offset) for frame in frames_of(own_scene / VIDEO)], quality=15)
    assert hda_mil.verify(finished, own_scene) > 0


def test_extracted_frames_pass(finished, own_scene):
    frames = frames_of(own_scene / VIDEO)
    (own_scene / VIDEO).unlink()
    for number, frame in enumerate(frames):
        save(Image.fromarray(frame), own_scene / VIDEO.removesuffix(".seq") / f"I{number:05}.jpg")
    assert hda_mil.verify(finished, own_scene) > 0


@pytest.mark.parametrize(("shift", "when"), [(1, "late"), (-1, "early")])
def test_a_shift_is_seen_where_little_moves(tmp_path, shift, when):
    frames = [np.asarray(photograph(0)).copy() for _ in range(20)]
    for number, frame in enumerate(frames):
        cv2.rectangle(frame, (30 + number, 20), (110 + number, 110), (200, 200, 200), -1)
    boxes = [Frame("a", i, (192, 128), (Annotation("person", Box(30 + i, 20, 80, 90)),)) for i in range(20)]

    def reader(name, frames):
        film(tmp_path / name, frames, quality=60)
        return open_frames(tmp_path, "a", VideoSource(pixels=name, size=(192, 128)), Recipe().source)

    signatures = sign_video(reader("a.seq", frames), boxes)
    with pytest.raises(InputError, match=f"frames come {when}"):
        check_video(reader("b.seq", [frames[np.clip(i - shift, 0, 19)] for i in range(20)]), signatures)


def test_swapped_stills_are_refused_and_encoded_ones_pass(tmp_path, refused):
    data = lay_out(tmp_path / "data", {f"p{seed}.jpg": (photograph(seed), seed % 2) for seed in range(24)})
    hda_mil.build(data, tmp_path / "run", FEW)
    for seed in range(24):
        save(photograph(seed), data / f"p{seed}.jpg", quality=15)
    assert hda_mil.verify(tmp_path / "run") > 0
    save(photograph(5), data / "p7.jpg")
    save(photograph(7), data / "p5.jpg")
    assert "p5.jpg: is not the picture" in refused("verify", tmp_path / "run")


def test_the_same_scene_at_another_time_is_refused(shared, tmp_path):
    walkers = shared / "walkers"
    recipe = Recipe.load(walkers / "walkers.toml", ["replicates=1"])
    index = hda_mil.build(walkers, tmp_path, recipe).manifests
    readers = {name: open_frames(walkers, name, source, index.source) for name, source in index.sequences.items()}
    check_pixels(index, readers)
    with pytest.raises(InputError, match=r"camera91\.seq: is not the video"):
        check_pixels(index, {"93": readers["91"]})
