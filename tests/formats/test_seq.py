import re
import struct

import cv2
import numpy as np
import pytest

from hda_mil import InputError
from hda_mil.formats.video.seq import SeqFile

FRAMES = np.random.RandomState(0).randint(256, size=(4, 24, 32, 3), dtype=np.uint8)  # BGR


def header(code, depth=24, count=4, stride=0, size=(32, 24)):
    image_bytes = size[0] * size[1] * depth // 8
    start = struct.pack("<I24xI", 0xFEED, 3).ljust(548, b"\0")
    return (start + struct.pack("<9I", *size, depth, 8, image_bytes, code, count, 0, stride)).ljust(1024, b"\0")


def records(suffix, trailer):
    pictures = [cv2.imencode(suffix, frame)[1].tobytes() for frame in FRAMES]
    return b"".join(struct.pack("<I", len(each) + 4) + each + b"\1" * trailer for each in pictures)


def open_seq(tmp_path, content):
    (tmp_path / "v.seq").write_bytes(content)
    return SeqFile(tmp_path / "v.seq")


@pytest.mark.parametrize("trailer", [8, 16])
@pytest.mark.parametrize("code", [1, 2])
def test_png_frames_in_any_order(tmp_path, code, trailer):
    video = open_seq(tmp_path, header(code) + records(".png", trailer))
    np.testing.assert_array_equal(list(video.read([3, 0, 2])), FRAMES[[3, 0, 2], ..., ::-1])


def test_raw_bgr_at_a_stride(tmp_path):
    video = open_seq(tmp_path, header(200, stride=2560) + b"".join(f.tobytes().ljust(2560, b"\7") for f in FRAMES))
    np.testing.assert_array_equal(list(video.read([2, 3])), FRAMES[2:, ..., ::-1])


@pytest.mark.parametrize(
    ("name", "count", "shape"),
    [("seq/peds30.seq", 30, (480, 640)), ("walkers/hda_image_sequences_matlab/camera94.seq", 130, (800, 1280))],
)
def test_real_jpeg_frames_equal_those_found_by_their_markers(shared, name, count, shape):
    content, video = (shared / name).read_bytes(), SeqFile(shared / name)
    starts = [match.start() for match in re.finditer(b"\xff\xd8\xff\xe0", content)]
    assert len(video) == len(starts) == count
    for frame, pixels in zip([count - 1, 0, 7], video.read([count - 1, 0, 7]), strict=True):
        expected = cv2.imdecode(np.frombuffer(content, np.uint8, offset=starts[frame]), cv2.IMREAD_COLOR_RGB)
        assert pixels.shape == (*shape, 3)
        assert np.abs(pixels.astype(int) - expected).max() <= 1


def test_real_raw_frames_of_version_5_start_at_8192(shared):
    path = shared / "seq/sample_norpix6.seq"
    expected = np.fromfile(path, np.uint8).reshape(7, 8192)[1:, : 36 * 32].reshape(6, 32, 36)
    assert all(frame.any() for frame in expected)
    np.testing.assert_array_equal(list(SeqFile(path).read(range(6))), np.stack([expected] * 3, axis=-1))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (header(201)[:900], "no Norpix header"),
        ((header(201) + records(".jpg", 16))[:-100], "frame 3 of the header's 4"),
        (header(201, count=10**6) + records(".jpg", 16), "frame 4 of the header's"),
        (header(201, count=1) + records(".jpg", 16), "frame 1 is missing"),
        (header(200, stride=2304) + FRAMES.tobytes()[:-1], "frame 3"),
        (header(200, stride=100), "do not make"),
        (header(100, depth=8, stride=2**32 - 1, size=(60000, 60000)), "limit"),
        (header(101, depth=8), "format 101"),
        (header(100, depth=16), "16 bits"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"v\.seq.*{message}"):
        list(open_seq(tmp_path, content).read([0, 1]))


def test_a_damaged_jpeg_is_never_grey_pixels(tmp_path):
    content = bytearray(header(102) + records(".jpg", 8))
    content[-300:-298] = b"\xff\xd9"
    video = open_seq(tmp_path, content)
    assert len(list(video.read([0, 1, 2]))) == 3
    with pytest.raises(InputError, match=r"v\.seq, frame 3: the JPEG is damaged"):
        list(video.read([3]))
