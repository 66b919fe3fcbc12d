"""JPEGs at which libjpeg warns: read if they are whole, and refused if they lose pixels."""

import io

import numpy as np
import pytest
import simplejpeg
from PIL import Image

from hda_mil import InputError
from hda_mil.formats.pictures import decode, read_picture
from hda_mil.formats.video.seq import SeqFile, write_seq

PIXELS = np.random.RandomState(0).randint(256, size=(70, 100, 3), dtype=np.uint8)
LAYOUTS = [{}, {"subsampling": 0, "optimize": True}, {"restart_marker_rows": 1}, {"mode": "L"}]


def jpeg(mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(PIXELS).convert(mode).save(file, "JPEG", **options)
    return file.getvalue()


def pixels_of(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def scan_start(content):
    marker = content.index(b"\xff\xda")
    return marker + 2 + content[marker + 3]


def odd_scan_header(content):
    return content[: scan_start(content) - 3] + bytes(3) + content[scan_start(content) :]


def unknown_revision(content):
    return content.replace(b"JFIF\0\1", b"JFIF\0\3", 1)


def stray_header_bytes(content):
    return content.replace(b"\xff\xdb", b"\0ab\xff\xdb", 1)


def zeros_before_end(content):
    return content[:-2] + bytes(40) + content[-2:]


def junk_before_end(content):
    return content[:-2] + b"left in the camera's buffer" + content[-2:]


def no_end_marker(content):
    return content[:-2]


def all_at_once(content):
    return zeros_before_end(stray_header_bytes(unknown_revision(odd_scan_header(content)))) + b"\xff\xd8trailer"


HEADER_QUIRKS = [odd_scan_header, unknown_revision, stray_header_bytes]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("quirk", [*HEADER_QUIRKS, zeros_before_end, junk_before_end, no_end_marker, all_at_once])
def test_a_jpeg_that_only_warns_gives_the_same_pixels(tmp_path, quirk, layout):
    content = quirk(jpeg(**layout))
    with pytest.raises(ValueError, match=r"JPEG|JFIF"):
        simplejpeg.decode_jpeg(content, strict=True)
    (tmp_path / "a.jpg").write_bytes(content)
    with (tmp_path / "a.seq").open("wb") as file:
        write_seq(file, (100, 70), 1, [content])
    for pixels in (read_picture(tmp_path / "a.jpg", None), *SeqFile(tmp_path / "a.seq").read([0])):
        np.testing.assert_array_equal(pixels, pixels_of(jpeg(**layout)))


def test_padding_before_a_restart_marker_is_read():
    content = jpeg(restart_marker_rows=1)
    padded = content.replace(b"\xff\xd1", bytes(20) + b"\xff\xd1")
    np.testing.assert_array_equal(decode(padded, "a"), pixels_of(content))


@pytest.mark.parametrize("quirk", [unknown_revision, stray_header_bytes, zeros_before_end])
def test_a_progressive_jpeg_must_keep_all_its_scans(quirk):
    content = jpeg(progressive=True)
    np.testing.assert_array_equal(decode(quirk(content), "a"), pixels_of(content))
    with pytest.raises(InputError, match="damaged"):
        decode(quirk(content)[: quirk(content).rindex(b"\xff\xc4")], "a")


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("quirk", [bytes, *HEADER_QUIRKS])
def test_a_harmless_warning_hides_no_damage(quirk, layout):
    """Whatever libjpeg notices in the tidy file is refused, though it may only speak of extraneous bytes."""
    sound = jpeg(**layout)
    harmed = [sound[:-300], sound[:-300] + sound[-2:], sound[:-900] + bytes(898) + sound[-2:]]
    for at in range(scan_start(sound) + 10, len(sound) - 600, 37):
        harmed += [sound[:at] + bytes(60) + sound[at + 60 :], sound[:at] + sound[at - 50 :]]
        harmed.append(sound[:at] + b"\xff\x75" + sound[at + 2 :])
    noticed = 0
    for content in harmed:
        try:
            simplejpeg.decode_jpeg(content, strict=True)
        except ValueError:
            noticed += 1
            with pytest.raises(InputError, match=r"a\.jpg: the JPEG is damaged"):
                decode(quirk(content), "a.jpg")
    assert noticed > len(harmed) / 2


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [8, 10, 12])
def test_few_bits_in_a_file_of_16_are_not_read_as_black(tmp_path, suffix, bits):
    path = tmp_path / f"cells{suffix}"
    Image.fromarray(np.array([[0, 2**bits - 1]], np.uint16)).save(path)
    with pytest.raises(InputError, match=f"cells.*reach only {2**bits - 1:,} of 65,535"):
        read_picture(path, None)


@pytest.mark.parametrize(("dtype", "value", "read"), [(np.uint8, 3, 3), (np.uint16, 0, 0), (np.uint16, 4096, 16)])
def test_dark_and_black_pictures_are_read(tmp_path, dtype, value, read):
    Image.fromarray(np.full((2, 2), value, dtype)).save(tmp_path / "night.png")
    assert (read_picture(tmp_path / "night.png", None) == read).all()
