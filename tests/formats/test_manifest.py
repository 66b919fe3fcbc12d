import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil import InputError
from hda_mil.formats.manifest import Row, as_rows, parse_manifest, read_manifest, render_manifest

ROWS = [Row(0, 1, "02", "17", 5, 1006, 60, 60, 1, 3), Row(1, 0, "NA", "a b.jpg", 0, 0, 60, 60, 0, 4)]
TEXT = render_manifest(ROWS).decode()


def read(folder, content):
    (folder / "m.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manifest(folder / "m.csv")


def test_the_documented_columns():
    assert TEXT.splitlines()[:2] == [
        "bag_id,bag_label,sequence,frame,x,y,width,height,instance_label,group",
        "0,1,02,17,5,1006,60,60,1,3",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace(",", ";").replace("60", "60,0"),
        TEXT.replace(",", "\t"),
        TEXT.replace(",", ", "),
        TEXT.replace("bag_id", "Bag ID").replace("width", "WIDTH"),
        "My bags,,,\n\n" + TEXT.replace("\n", "\n,,,\n"),
        "sep=;\n" + TEXT.replace(",", ";"),
        TEXT.replace("\n", ",,\n"),
    ],
)
def test_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text).rows == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace("1006", "1.006"), r"line 2: y is '1\.006'"),
        (TEXT.replace("1006", "1,006"), "line 2: has 11 cells"),
        (TEXT.replace(",group", ""), "header needs"),
        (TEXT[:-6], "line 3"),
        (TEXT.encode("utf-16"), "UTF-8"),
    ],
    ids=range(5),
)
def test_damage_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@given(st.text("=+-@'\",;aé1", min_size=1))
def test_names_come_back_and_never_start_a_formula(tmp_path_factory, name):
    rows = [ROWS[0]._replace(sequence=name, frame=name)]
    content = render_manifest(rows)
    assert read(tmp_path_factory.getbasetemp(), content).rows == rows
    assert as_rows(parse_manifest(content)) == rows
    assert not any(cell[0] in "=+-@" for row in csv.reader(content.decode().splitlines()) for cell in row)
