"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from inspect import isfunction, signature

import click
import pytest
from click.testing import CliRunner

import hda_mil
from benchmarks import __main__ as benchmarks
from hda_mil.cli import main
from hda_mil.evaluation.methods import METHODS
from tests.pictures import photograph, save
from tests.support import ROOT, SMALL

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "data/README.md", ROOT / "manifests/README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    lines = [line for line in text.splitlines() if line.startswith("hda-mil")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


def test_the_python_examples_run(scene, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    hda_mil.build(scene, "runs/demo", SMALL.changed("bags.rates=[0.3, 0.7]"))
    hda_mil.extract_features("runs/demo")
    shutil.copytree(scene, "runs/demo/synthetic-data")
    for page in ("README.md", "docs/python.md"):
        exec("\n".join(blocks(page, "python")), {})
    assert "Table 3" in capsys.readouterr().out
    assert hda_mil.load_bags("runs/own/features/replicate-00/testing.npz").bags[0].shape == (10, 3)
    assert (tmp_path / "runs/own/report.html").is_file()


def test_the_way_from_boxes_to_a_report(shared, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shared / "coco50", "my-data")
    (tmp_path / "my.toml").write_text(blocks("docs/your-data.md", "toml")[0])
    for command in commands("docs/your-data.md"):
        cli(*command)
    assert (tmp_path / "runs/mine/report.html").is_file()


def test_the_way_from_two_folders_to_heat_maps(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    for seed, folder in enumerate(["pictures/defect", "pictures/ok"] * 20 + ["new-pictures"] * 2):
        picture = photograph(seed)
        if seed % 2 == 0:
            picture.paste("red", (3 * seed, 40, 3 * seed + 30, 70))
        save(picture, tmp_path / folder / f"{seed}.png")
    steps = commands("docs/models.md")
    assert all(step in commands("README.md") for step in steps)
    for step in steps:
        cli(*step)
    assert len(list(tmp_path.glob("found/heatmaps/*"))) == 2
    names = {}
    exec(blocks("docs/models.md", "python")[0], names)
    assert names["done"].table().predicted.tolist() == [1, 0]


def test_every_command_shown_has_the_right_options():
    shown = [command for page in PAGES for command in commands(page)]
    assert len(shown) > 10
    for name, *arguments in shown:
        arguments = arguments[: arguments.index("--scheduler")] if "--scheduler" in arguments else arguments
        main.commands[name].make_context(name, arguments)


def test_the_recipe_page_has_every_default():
    [text] = blocks("docs/recipe.md", "toml")
    assert tomllib.loads(text) == tomllib.loads(hda_mil.Recipe().render())


def test_the_readme_lists_every_page_and_the_recipe_page_every_command():
    readme, recipe = (ROOT / "README.md").read_text("utf-8"), (ROOT / "docs/recipe.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name}) |" not in readme] == []
    assert [name for name in main.commands if f"| `{name} " not in recipe] == []


@pytest.mark.parametrize("name", main.commands)
def test_every_option_has_help(name):
    options = [each for each in main.commands[name].params if isinstance(each, click.Option)]
    assert [option.name for option in options if not option.help] == []


def test_the_architecture_names_every_package_and_only_files_that_exist():
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    assert {f"{path.parent.name}/" for path in ROOT.glob("hda_mil/*/__init__.py")} <= named
    paths = [path for top in ("hda_mil", "tests") for path in [ROOT / top, *(ROOT / top).rglob("*")]]
    assert [name for name in named if not any(path.match(name) for path in paths)] == []


def test_every_method_is_described():
    assert all(f"`{identifier}`" in (ROOT / "docs/methods.md").read_text("utf-8") for identifier in METHODS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^):]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text(
            "utf-8"
        ).lower().replace("'", "")


def test_the_benchmarks_can_be_started():
    assert "Print the benchmarks" in CliRunner().invoke(benchmarks.main, ["--help"]).stdout


@pytest.mark.parametrize("name", [name for name in dir(hda_mil) if isfunction(getattr(hda_mil, name))])
def test_each_public_function_documents_its_parameters_and_has_an_example(name):
    function = getattr(hda_mil, name)
    parameters = function.__doc__.partition("Parameters")[2].partition("Examples")[0]
    assert all(re.search(rf"\b{parameter}\b", parameters) for parameter in signature(function).parameters)
    assert ">>>" in function.__doc__
