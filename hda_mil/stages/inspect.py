"""`inspect`: what the data offers, and a recipe that fits it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hda_mil.core.records import Part
from hda_mil.errors import InputError
from hda_mil.recipe import Recipe
from hda_mil.run.folder import StrPath
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.schemes.base import Inventory
from hda_mil.sampling.settling import settled
from hda_mil.sampling.split import copies_note
from hda_mil.sampling.splitting import split_dataset
from hda_mil.sources.copies.groups import Survey, survey_stills
from hda_mil.sources.dataset import Dataset, read_dataset

_FEWEST_BAGS = 2  # of each class, for cross-validation
_ENOUGH_BAGS = 9  # past which no rule is loosened for more
_FEWEST_GROUPS = 5  # in each class; with fewer, the report gives no interval
_NOTHING_FITS = "No recipe with fewer bags or looser rules fits either: the data is too small for a study."


class Inspection(NamedTuple):
    sequences: list[Inventory]
    obstacle: str | None
    """Why `build` would refuse the recipe as it is."""
    recipe: Recipe | None
    """The nearest recipe from which a replicate could be drawn."""
    copies: str = ""
    """How many stills are kept together as copies or frames of one video, and how many the test set loses."""
    too_small: str = ""
    """Why a study with that recipe would tell nothing, if that is so."""


class _Trial(NamedTuple):
    recipe: Recipe
    groups: dict[Part, list[int]]
    """How many groups the positive bags come from, and the negative ones."""


def inspect(data: StrPath, recipe: Recipe | None = None) -> Inspection:
    """Count what the data offers, and try a recipe on it. Nothing is written.

    Parameters
    ----------
    data : path
        The folder of annotations and pictures or videos.
    recipe : Recipe, optional
        By default, the paper's protocol.

    Returns
    -------
    Inspection
        `sequences` has a dictionary of counts for each sequence, `obstacle` says why the recipe does not fit, and
        `recipe` is the nearest one that does.

    Examples
    --------
    >>> inspect("my-data").sequences[0]["positive_bags"]  # doctest: +SKIP
    {'0.1': 91, '0.3': 91, '0.5': 90, '0.7': 88, '0.9': 80}
    """
    recipe = recipe or Recipe()
    dataset = read_dataset(Path(data), recipe.source)
    scheme = scheme_for(settled(recipe.bags, dataset))
    inventories = [scheme.inventory(footage) for footage in dataset.sequences.values()]
    survey = survey_stills(dataset.sequences.values(), infer_groups=recipe.bags.infer_groups)
    copies = copies_note(survey.groups, 0)
    try:
        copies = split_dataset(dataset, scheme.settings, recipe.seed, survey).note
        trial = _try(dataset, survey, recipe)
    except InputError as error:
        if scheme.takes_every_frame:  # so fewer bags are no way out
            return Inspection(inventories, str(error), None, copies)
        nearest = _fitting(dataset, survey, recipe, inventories)
        if nearest is None:
            return Inspection(inventories, str(error), None, copies, _NOTHING_FITS)
        return Inspection(inventories, str(error), nearest.recipe, copies, _too_small(nearest))
    return Inspection(inventories, None, recipe, copies, _too_small(trial))


def _try(dataset: Dataset, survey: Survey, recipe: Recipe) -> _Trial:
    """Draw the first replicate."""
    scheme = scheme_for(settled(recipe.bags, dataset))
    sampler = scheme.sampler(split_dataset(dataset, scheme.settings, recipe.seed, survey), recipe.seed)
    sets = sampler(0)
    groups = {}
    for which in scheme.sets(0):
        bags = sets[which.name]
        groups[which.part] = [len({bag.group for bag in bags if bag.label == label}) for label in (1, 0)]
    return _Trial(recipe, groups)


def _too_small(trial: _Trial) -> str:
    if min(min(counts) for counts in trial.groups.values()) >= _FEWEST_GROUPS:
        return ""
    return (
        "This is too small for a study to tell anything: it trains on {} + {} and tests on {} + {} separate pictures "
        "or stretches of video (positive + negative). Chance would decide the scores. A study needs at least {} of "
        "each, and tens to tell methods apart."
    ).format(*trial.groups["train"], *trial.groups["test"], _FEWEST_GROUPS)


def _fitting(dataset: Dataset, survey: Survey, recipe: Recipe, inventories: list[Inventory]) -> _Trial | None:
    """Fewer bags if that leaves enough; else looser rules, and then larger frames, as well."""
    most = sum(each["frames"] - each["empty_frames"] for each in inventories)
    best = None
    for looser in _loosenings(recipe, any(each["negative_bags"] for each in inventories)):
        if looser.source.scale != dataset.settings.scale:
            dataset = read_dataset(dataset.root, looser.source)
        found = _with_fewer_bags(dataset, survey, looser, most)
        if found and (best is None or found.recipe.bags.train[0] > best.recipe.bags.train[0]):
            best = found
        if best and best.recipe.bags.train[0] >= min(_ENOUGH_BAGS, recipe.bags.train[0]):
            break
    return best


def _loosenings(recipe: Recipe, has_empty_frames: bool) -> Iterator[Recipe]:
    if has_empty_frames:
        yield recipe
        yield recipe.changed("bags.occluded=skip-box")
    yield recipe.changed("bags.negatives=background")
    loosest = recipe.changed("bags.occluded=skip-box", "bags.negatives=background")
    yield loosest
    for scale in (2, 4):
        if scale > recipe.source.scale:
            if has_empty_frames:
                yield recipe.changed(f"source.scale={scale}")
            yield loosest.changed(f"source.scale={scale}")


def _with_fewer_bags(dataset: Dataset, survey: Survey, recipe: Recipe, most: int) -> _Trial | None:
    count = min(most, recipe.bags.train[0])
    while count >= _FEWEST_BAGS:
        share = count / recipe.bags.train[0]
        train, test = (
            [max(_FEWEST_BAGS, round(n * share)) for n in part] for part in (recipe.bags.train, recipe.bags.test)
        )
        with suppress(InputError):
            return _try(dataset, survey, recipe.with_values({"bags.train": train, "bags.test": test}))
        count -= max(1, count // 10)
    return None
