import pytest

from hda_mil import InputError, Recipe
from tests.support import ROOT, SMALL


def test_the_papers_recipe_is_the_default_but_for_its_methods():
    paper = Recipe.load(ROOT / "pipelines/paper.toml")
    assert "bag-margin-classic" in paper.evaluate.methods
    assert (paper.seed, paper.replicates, paper.bags, paper.features) == (0, 5, Recipe().bags, Recipe().features)


def test_a_rendered_recipe_reads_back_even_from_notepad(tmp_path):
    (tmp_path / "r.toml").write_text(SMALL.render(), encoding="utf-8-sig", newline="\r\n")
    assert Recipe.load(tmp_path / "r.toml") == SMALL


def test_values_are_toml_or_bare_words():
    recipe = Recipe().changed(
        "seed=1",
        "bags.size = [5, 20]",
        "bags.spread=Frames",
        "source.train=[02,17]",
        "source.test=[50]",
        "bags.rates=0.5",
    )
    assert (recipe.seed, recipe.bags.size, recipe.bags.spread, recipe.bags.rates) == (1, (5, 20), "frames", (0.5,))
    assert (recipe.source.train, recipe.source.test) == (("02", "17"), ("50",))


def test_the_papers_two_spellings_are_two_methods():
    assert Recipe().changed("evaluate.methods=MI-SVM,mi-SVM").evaluate.methods == ("bag-margin", "instance-margin")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("bags.rate=0.5", "unknown key 'rate'. Did you mean 'rates'"),
        ("Seed=1", "Did you mean 'seed'"),
        ("max_overlap=0.1", "Did you mean 'bags.max_overlap'"),
        ("bags.rates=[0.05]", r"needs bags\.size = 20"),
        ("bags.size=5", r"needs bags\.size = 10"),
        ("bags.rates=[10, 30]", "less than or equal to 1"),
        ("bags.size=[20, 10]", "smallest, largest"),
        ("bags.train=75", "needs a list"),
        ("bags.train=[9999999, 1]", "may hold"),
        ("evaluate.methods=mi-svm", "ambiguous"),
        ("evaluate.methods=gama-rule", "Did you mean 'gamma-rule'"),
        ("source={train=['1'], test=['1']}", "both train and test"),
        ("seed", "table.key=value"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Recipe().changed(change)


def test_bare_lists_work_for_counts_and_keep_names_as_typed():
    recipe = Recipe().changed("bags.train=20,20", "bags.size=5, 20", "source.train=02,1.10", "source.test=2024-05-01")
    assert (recipe.bags.train, recipe.bags.size) == ((20, 20), (5, 20))
    assert (recipe.source.train, recipe.source.test) == (("02", "1.10"), ("2024-05-01",))
