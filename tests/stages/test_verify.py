import pandas as pd
import pytest

from tests.support import edit

NAME = "manifests/replicate-01/training-50.csv"


def change_row(run, query, **changes):
    """Change the last row that the query finds, and return its line."""
    rows = pd.read_csv(run / NAME)
    row = rows.query(query).index[-1]
    for column, change in changes.items():
        rows.loc[row, column] = change(rows, row)
    rows.to_csv(run / NAME, index=False, lineterminator="\n")
    return row + 2


def flipped(column):
    return {column: lambda rows, row: 1 - rows[column][row]}


def test_a_finished_run_verifies(finished, cli):
    assert cli("verify", finished).startswith("OK")


@pytest.mark.parametrize(
    ("query", "changes", "fault"),
    [
        ("instance_label == 1 and x < 400", {"x": lambda rows, row: rows.x[row] + 100}, "not wholly inside"),
        ("instance_label == 1", flipped("instance_label"), "labelled negative but touches"),
        ("bag_label == 0", flipped("instance_label"), "labelled positive"),
        ("index == 0", flipped("bag_label"), "bag_label differs"),
        ("bag_label == 0", {"x": lambda rows, row: 581}, "leaves the frame"),
        ("bag_label == 0", {"width": lambda rows, row: 61}, "not 60×60"),
        ("bag_label == 0", {c: lambda rows, row, c=c: rows[c][row - 1] for c in "xy"}, "overlaps"),
    ],
)
def test_a_broken_rule_names_its_row(own_run, refused, query, changes, fault):
    line = change_row(own_run, query, **changes)
    assert any(
        f"training-50.csv, line {line} " in each and fault in each for each in refused("verify", own_run).split("\n")
    )


def test_an_edit_within_the_rules_names_the_file(own_run, refused):
    change_row(own_run, "bag_label == 0 and x > 0", x=lambda rows, row: rows.x[row] - 1)
    message = refused("verify", own_run)
    assert "training-50.csv: was edited" in message
    assert "line" not in message


@pytest.mark.parametrize("name", ["manifests/index.json", "recipe.toml", "results.csv"])
def test_any_other_edit_names_the_file(own_run, refused, name):
    edit(own_run / name, "0.5", "0.6")
    assert name in refused("verify", own_run).replace("\\", "/")


@pytest.mark.parametrize("name", [NAME, "features/replicate-00/testing.npz"])
def test_a_missing_file_is_named(own_run, refused, name):
    (own_run / name).unlink()
    assert name in refused("verify", own_run).replace("\\", "/")


def test_other_annotations_are_named(own_run, own_scene, refused):
    edit(own_scene / "hda_annotations/cam84.txt", "occl=[1", "occl=[0")
    assert "cam84.txt: is not the file" in refused("verify", own_run, "--data", own_scene)
