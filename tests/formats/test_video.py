"""Videos are made with PyAV, and compared with OpenCV's reading of the sound file from its start."""

import pickle
import re
import struct
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil import InputError
from hda_mil.features.plan import plan_sets
from hda_mil.formats.video.decoder import Decoder
from hda_mil.formats.video.files import open_video
from hda_mil.sources.pixels import VideoSource, decoding_runs, open_frames
from hda_mil.sources.settings import SourceSettings

COUNT = 120
SIZE = (96, 64)
B_FRAMES = {"x264-params": "b-adapt=0:bframes=3:scenecut=0"}
KINDS = {
    "mjpeg.avi": ("mjpeg", {}),
    "mjpeg.mkv": ("mjpeg", {}),
    "mpeg4.avi": ("mpeg4", {"bf": "2"}),
    "h264.avi": ("libx264", B_FRAMES),
    "h264.mkv": ("libx264", B_FRAMES),
    "h264.mp4": ("libx264", B_FRAMES),
    "h264.MTS": ("libx264", B_FRAMES),
    "vp9.webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"}),
    "mpeg2.mpg": ("mpeg2video", {"bf": "2"}),
    "open-gop.mp4": ("libx264", {"x264-params": "b-adapt=0:bframes=4:scenecut=0:open-gop=1"}),
    "intra-refresh.mp4": ("libx264", {"x264-params": "intra-refresh=1"}),
}


def film(path, codec="libx264", options=B_FRAMES, times=range(COUNT), seconds_of_sound=0):
    """A red square crosses moving noise, so that no two frames are alike."""
    ground = np.random.RandomState(0).randint(128, size=(SIZE[1], SIZE[0], 3), dtype=np.uint8)
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, 25, options={"g": "12", **options})
        video.codec_context.width, video.codec_context.height = SIZE
        video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if seconds_of_sound:
            audio = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds_of_sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode())
        for number, time in enumerate(times):
            pixels = np.roll(ground, number, axis=0)
            pixels[8:24, number % 80 : number % 80 + 16] = 255, 0, 0
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 25)
            container.mux(video.encode(frame))
        container.mux(video.encode())
    return path


def played(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while capture.grab():
        frames.append(capture.retrieve()[1][..., ::-1])
    return np.array(frames)


def assert_same(frames, expected):
    assert np.shape(frames) == np.shape(expected)
    assert np.abs(np.array(frames, int) - expected).max() <= 1


def packets(path):
    """(position, size) of each."""
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vidéos")
    return {name: (path := film(folder / name, *kind), played(path)) for name, kind in KINDS.items()}


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_is_counted_and_read(films, name):
    path, expected = films[name]
    video = open_video(path)
    assert (len(video), video.size) == (COUNT, SIZE)
    assert_same(list(video.read(range(COUNT))), expected)
    with pytest.raises(InputError, match=f"frame {COUNT} is missing"):
        list(video.read([COUNT]))


def test_tags_that_are_not_utf8_do_not_stop_the_reading(films, tmp_path):
    path, expected = films["mjpeg.avi"]
    assert b"Lavf" in path.read_bytes()  # the name of the program that wrote the file
    tagged = tmp_path / "tagged.avi"
    tagged.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1"), 1))
    assert_same(list(open_video(tagged).read(range(COUNT))), expected)


@given(name=st.sampled_from(list(KINDS)), frames=st.lists(st.integers(0, COUNT - 1), min_size=1, max_size=12))
def test_any_frames_reached_by_seeking_equal_those_decoded_in_turn(films, name, frames):
    path, expected = films[name]
    for order in (frames, sorted(set(frames))):
        sent = pickle.loads(pickle.dumps(open_video(path).only(order)))
        assert_same(list(sent.read(order)), expected[order])


@pytest.mark.parametrize("name", [name for name in KINDS if name not in ("intra-refresh.mp4", "mpeg2.mpg")])
def test_a_late_frame_is_not_decoded_from_the_start(films, name, monkeypatch):
    """Intra refresh has no later key frame, and this MPEG's are too small to have a position of their own."""
    video = open_video(films[name][0]).only([110])
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, n, packet: decoded.append(n) or decode(self, n, packet))
    list(video.read([110]))
    assert min(decoded) > 80


def unreferenced_frames(path):
    """Those that FFmpeg leaves out when it is told to."""
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.skip_frame = "NONREF"
        return COUNT - len(list(container.decode(video=0)))


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.MTS", "h264.avi"])
def test_frames_that_nothing_refers_to_are_decoded_only_if_wanted(tmp_path, name, monkeypatch):
    path = film(tmp_path / name, options=B_FRAMES | {"g": "250"})
    video = open_video(path).only([COUNT - 1])
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, n, packet: decoded.append(n) or decode(self, n, packet))
    assert_same(list(video.read([COUNT - 1])), played(path)[-1:])
    assert len(decoded) <= COUNT - unreferenced_frames(path) + 1 < 0.6 * COUNT  # the file's last packet is decoded


@pytest.mark.parametrize("damaged", [49, 50])
def test_a_frame_that_wrongly_says_that_nothing_refers_to_it_is_not_skipped(films, tmp_path, damaged, monkeypatch):
    """Packet 49 is a P-frame, and 50 the B-frame from which the next two are predicted."""
    path, _ = films["h264.mp4"]
    content = bytearray(path.read_bytes())
    head = packets(path)[damaged][0] + 4
    assert content[head] == 0x41
    content[head] = 0x01
    (tmp_path / "v.mp4").write_bytes(content)
    video = open_video(tmp_path / "v.mp4").only([59])
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, n, packet: decoded.append(n) or decode(self, n, packet))
    with suppress(InputError):
        list(video.read([59]))
    assert damaged in decoded


def test_few_frames_far_from_their_key_frames_make_several_tasks():
    frames = range(199, 2000, 200)
    runs = decoding_runs(frames, lambda frame: frame - frame % 200, 32)
    assert list(runs) == [[first, first + 200] for first in frames[::2]]


def test_tasks_part_a_video_at_its_key_frames(films):
    path, _ = films["h264.mp4"]
    reader = open_frames(path.parent, "v", VideoSource(pixels=path.name, size=SIZE), SourceSettings())
    zeros = np.zeros(COUNT, int)
    rows = {"sequence": ["v"] * COUNT, "frame": list(map(str, range(COUNT))), "x": zeros, "y": zeros}
    rows |= dict.fromkeys(("bag_id", "bag_label", "instance_label", "group"), zeros)
    plan = plan_sets([np.rec.fromarrays(list(rows.values()), names=list(rows))], {"v": reader})
    assert [int(task.frames[0]) for task in plan.tasks] == [0, 36, 72, 108]
    assert [task.first for task in plan.tasks] == [0, 36, 72, 108]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_variable_rate_and_longer_sound_do_not_change_the_count(tmp_path, suffix):
    times = [*range(20), *range(20, 80, 3), 150, 151]
    path = film(tmp_path / f"v.{suffix}", times=times, seconds_of_sound=8)
    assert len(open_video(path)) == len(times)
    assert_same(list(open_video(path).read([3, 30, 41])), played(path)[[3, 30, 41]])


@pytest.mark.parametrize("name", ["h264.mp4", "open-gop.mp4"])
def test_frames_that_an_edit_list_trims_off_are_not_counted(tmp_path, name):
    path = film(tmp_path / name, *KINDS[name], times=range(-17, 23))
    expected = played(film(tmp_path / "whole.mp4", *KINDS[name], times=range(40)))[17:]
    assert len(open_video(path)) == 23
    assert_same(list(open_video(path).read(range(23))), expected)


def test_a_recording_that_starts_in_mid_stream_begins_at_its_first_key_frame(tmp_path):
    path = film(tmp_path / "v.ts")
    expected = played(path)[12:]
    path.write_bytes(path.read_bytes()[packets(path)[5][0] :])
    assert len(open_video(path)) == len(expected)
    assert_same(list(open_video(path).read([0, 50])), expected[[0, 50]])


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), lambda pixels: np.rot90(pixels, -1)),  # a phone held upright
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda pixels: pixels.swapaxes(0, 1)),
    ],
)
def test_frames_are_turned_and_mirrored_by_the_track_header(films, tmp_path, matrix, shown):
    path, stored = films["h264.mp4"]
    content = bytearray(path.read_bytes())
    a, b, c, d = (65536 * entry for entry in matrix)
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, a, b, 0, c, d)
    (tmp_path / "v.mp4").write_bytes(content)
    assert_same(list(open_video(tmp_path / "v.mp4").read([0, 100])), [shown(stored[0]), shown(stored[100])])


def wipe_several(content, places):
    start, end = places[len(places) // 2][0] + 20, places[len(places) // 2 + 3][0] + 20
    content[start:end] = bytes(end - start)


def wipe_inside(content, places):
    start, size = max(places[len(places) // 2 :], key=lambda place: place[1])
    content[start + size // 3 : start + size // 3 + 400] = bytes(400)


def break_header(content, places):
    start, _ = places[len(places) // 2]
    content[start - 8 : start + 8] = bytes(16)


def drop_bytes(content, places):
    del content[places[len(places) // 2][0] + 20 : places[len(places) // 2 + 3][0] + 20]


def cut_off(content, places):
    del content[places[len(places) // 2][0] + 20 :]


@pytest.mark.parametrize("harm", [wipe_several, wipe_inside, break_header, drop_bytes, cut_off])
@pytest.mark.parametrize("name", list(KINDS)[:8])
def test_damage_is_named_and_never_gives_another_frame(films, tmp_path, name, harm):
    path, expected = films[name]
    content = bytearray(path.read_bytes())
    harm(content, packets(path))
    (tmp_path / name).write_bytes(content)
    video, errors = open_video(tmp_path / name), {}
    for frame in range(COUNT):
        try:
            assert_same(list(video.read([frame])), expected[[frame]])
        except InputError as error:
            errors[frame] = str(error)
    assert errors
    assert all(name in message for message in errors.values())
    if "cannot be opened" not in errors.get(0, ""):  # an MP4 keeps its table of frames at its end
        assert all(re.search(rf"frame {frame}\b", message) for frame, message in errors.items())
        assert name.endswith("mkv") or min(errors) > 40  # Matroska's checksum condemns a whole cluster


@pytest.mark.parametrize("name", ["mjpeg.avi", "mjpeg.mkv", "h264.MTS"])
def test_a_video_that_lost_frames_has_no_length(films, tmp_path, name):
    content = bytearray(films[name][0].read_bytes())
    wipe_several(content, packets(films[name][0]))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=rf"{name}: frame \d+ .* lost"):
        len(open_video(tmp_path / name))


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "v.mp4").write_bytes(b"not a video")
    with pytest.raises(InputError, match=r"v\.mp4: cannot be opened"):
        len(open_video(tmp_path / "v.mp4"))
