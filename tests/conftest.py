import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import hda_mil
from hda_mil.cli import main
from hda_mil.sources.synthetic import write_scene
from hda_mil.system.deep import require_deep
from tests.support import ROOT, SMALL

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real files."""
    folder = Path(os.environ.get("HDA_MIL_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"no test data in {folder}; set HDA_MIL_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def deep():
    """For tests that need the extra of that name."""
    try:
        require_deep("This test")
    except hda_mil.InputError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """The demo's scene, shortened. Tests must not change it."""
    folder = tmp_path_factory.mktemp("scène with spaces")
    write_scene(folder, walkers=3)
    return folder


@pytest.fixture
def own_scene(scene, tmp_path):
    return Path(shutil.copytree(scene, tmp_path / "data"))


@pytest.fixture(scope="session")
def finished(scene, tmp_path_factory):
    """A small finished run. Tests must not change it."""
    folder = tmp_path_factory.mktemp("finished") / "run"
    hda_mil.run_study(scene, folder, SMALL)
    return folder


@pytest.fixture
def own_run(finished, tmp_path):
    return Path(shutil.copytree(finished, tmp_path / "étude 1"))


@pytest.fixture(scope="session")
def scene_model(finished, tmp_path_factory):
    """The file of an MI-SVM for the scene's pictures."""
    path = tmp_path_factory.mktemp("model") / "scene.model"
    hda_mil.train(finished, "MI-SVM", path)
    return path


@pytest.fixture
def cli():
    """Run a command that must succeed, and return what it prints."""

    def invoke(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return invoke


@pytest.fixture
def refused():
    """Run a command that must exit 2 with one message, and return that."""

    def invoke(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code, result.stdout) == (2, "")
        assert result.stderr.count("Error:") == 1
        return result.stderr

    return invoke
