import json

import numpy as np
import pytest

from hda_mil.sources.dataset import read_dataset
from hda_mil.sources.settings import SourceSettings
from tests.support import edit

COUNTS = {  # frames, boxes, clean frames, empty frames
    "hda": {
        "50": (2227, 1288, 397, 1441),
        "53": (3521, 465, 15, 3131),
        "54": (3424, 15554, 0, 0),
        "56": (3798, 575, 9, 3330),
        "57": (3780, 3174, 89, 2158),
        "58": (3721, 2291, 162, 2367),
        "59": (3670, 894, 25, 2986),
        "60": (1728, 1182, 254, 1021),
    },
    "walkers": {"91": (183, 113, 91, 81), "92": (213, 175, 105, 78), "93": (110, 68, 61, 45), "94": (130, 77, 62, 55)},
}


@pytest.mark.parametrize("name", COUNTS)
def test_inspect_gives_the_known_counts(shared, cli, name):
    rows = json.loads(cli("inspect", shared / name, "--json"))
    found = {row["sequence"]: (row["frames"], row["boxes"], row["clean_frames"], row["empty_frames"]) for row in rows}
    assert found == COUNTS[name]


def test_boxes_agree_with_the_makers_own_export(shared):
    sequences = read_dataset(shared / "hda", SourceSettings()).sequences
    for camera in ("50", "53", "56", "57", "58", "59"):
        export = shared / f"hda/hda_detections/GtAnnotationsAll/camera{camera}/Detections/allD.txt"
        theirs = np.loadtxt(export, delimiter=",")
        for _, frame, *box, _ in theirs:
            ours = np.array([found.box for found in sequences[camera].frames[int(frame)].annotations])
            assert np.abs(ours + np.array([0.5, 0.5, 0, 0]) - box).max(axis=1).min() <= 0.051
        tracks = (shared / f"hda/hda_annotations/cam{camera}.txt").read_text().split("lbl=")
        not_exported = sum(t.split("posv")[0].count(";") for t in tracks if t.startswith(("'crowd", "'personUnk")))
        assert len(theirs) + not_exported == COUNTS["hda"][camera][1]


def test_the_frame_is_trusted_over_the_header(shared):
    assert read_dataset(shared / "walkers", SourceSettings()).sequences["92"].frames[0].size == (1280, 800)


def test_a_revision_replaces_its_original(own_scene):
    folder = own_scene / "hda_annotations"
    (folder / "cam81_rev1.txt").write_text((folder / "cam81.txt").read_text())
    edit(folder / "cam81_rev1.txt", "person000", "crowd")
    frames = read_dataset(own_scene, SourceSettings()).sequences["81"].frames
    assert [found.flaw for frame in frames for found in frame.annotations].count("crowd") == 8


@pytest.mark.parametrize("command", ["features", "evaluate", "report", "verify"])
def test_a_revision_added_after_build_stops_later_commands(own_scene, own_run, cli, refused, command):
    cli("features", own_run, "--data", own_scene)
    folder = own_scene / "hda_annotations"
    (folder / "cam81_rev10.txt").write_text((folder / "cam81.txt").read_text())
    assert "cam81_rev10.txt: was added" in refused(command, own_run)
