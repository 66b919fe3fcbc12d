import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil import InputError
from hda_mil.core.geometry import Box
from hda_mil.formats.annotations.vbb import Track, read_vbb, render_vbb

TEXT = """% vbb version=1.400000
nFrame=9 n=1
log=[]

-----------------------------------
lbl='person007' str=3 end=4 hide=0
pos =[0.5 10.5 20 30; 5.75 11.5 21 31; ]
posv=[0 0 0 0; 0 0 0 0; ]
occl=[1 0 ]
lock=[0 0 ]
"""
TRACK = Track("person007", 2, [Box(0, 10, 20, 30), Box(5.25, 11, 21, 31)], [True, False])


def read(folder, text):
    (folder / "cam01.txt").write_bytes(text.encode())
    return read_vbb(folder / "cam01.txt")


@pytest.mark.parametrize(
    "text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), TEXT.replace("\n", " \n\n"), "Camera 1\n" + TEXT, TEXT[:-1]]
)
def test_frames_count_from_0_and_pixels_from_the_corner(tmp_path, text):
    assert read(tmp_path, text) == (9, [TRACK])


def test_a_cut_anywhere_is_refused(tmp_path):
    for length in range(len(TEXT) - 1):
        with pytest.raises(InputError, match=r"cam01\.txt.*cut off"):
            read(tmp_path, TEXT[:length])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("end=4", "end=10", "line 6: frames 3 to 10"),
        ("5.75", "nan", "line 7"),
        ("5.75", "x", "line 7"),
        ("occl=[1 0 ]", "occl=[1 ]", "line 9"),
        ("nFrame=9", "nFrame=99999999999", "limit"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, TEXT.replace(old, new))


def test_a_box_clipped_to_less_than_nothing_is_an_empty_box(tmp_path):
    assert read(tmp_path, TEXT.replace("20 30", "20 -39"))[1][0].boxes[0] == (0, 10, 20, 0)


quarters = st.integers(0, 4000).map(lambda n: n / 4)


@given(st.lists(st.tuples(st.builds(Box, quarters, quarters, quarters, quarters), st.booleans()), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    track = Track("person1", 5, *map(list, zip(*rows, strict=True)))
    assert read(tmp_path_factory.getbasetemp(), render_vbb(500, [track])) == (500, [track])
