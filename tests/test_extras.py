"""A missing extra is met with a command that needs no clone."""

import shlex
import sys
import tomllib

import pytest

import hda_mil
from hda_mil.system.extras import EXTRAS, how_to_install
from tests.support import ROOT


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_command_installs_what_the_extra_would(extra):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    in_clone, elsewhere = map(shlex.split, how_to_install(extra).split("`")[1::2])
    assert in_clone == ["pip", "install", f".[{extra}]"]
    assert elsewhere == ["pip", "install", *declared[extra]]


def test_a_cluster_without_dask_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(hda_mil.InputError, match='`pip install "distributed>='), hda_mil.cluster("never used"):
        pass
