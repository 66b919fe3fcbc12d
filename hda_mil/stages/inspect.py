"""`inspect`: what the data offers, and a recipe that fits it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hda_mil.errors import InputError
from hda_mil.recipe import Recipe
from hda_mil.run.folder import StrPath
from hda_mil.sampling.schemes import scheme_for
from hda_mil.sampling.schemes.base import Inventory
from hda_mil.sampling.split import Split, copies_note
from hda_mil.sampling.splitting import split_dataset
from hda_mil.sources.copies.groups import Survey, survey_stills
from hda_mil.sources.dataset import Dataset, read_dataset

_FEWEST_BAGS = 2  # of each class, for cross-validation
_ENOUGH_BAGS = 9  # past which no rule is loosened for more


class Inspection(NamedTuple):
    sequences: list[Inventory]
    obstacle: str | None
    """Why `build` would refuse the recipe as it is."""
    recipe: Recipe | None
    """The nearest recipe from which a replicate could be drawn."""
    copies: str = ""
    """How many stills are kept together as copies or frames of one video, and how many the test set loses."""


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
    inventories = [scheme_for(recipe.bags).inventory(footage) for footage in dataset.sequences.values()]
    survey = survey_stills(dataset.sequences.values(), match_pixels=recipe.bags.match_pixels)
    copies = copies_note(survey.groups, 0)
    try:
        split = split_dataset(dataset, recipe.bags, recipe.seed, survey)
        copies = split.note
        _try(split, recipe)
    except InputError as error:
        return Inspection(inventories, str(error), _fitting(dataset, survey, recipe, inventories), copies)
    return Inspection(inventories, None, recipe, copies)


def _try(split: Split, recipe: Recipe) -> None:
    draw_replicate = scheme_for(recipe.bags).sampler(split, recipe.seed)
    draw_replicate(0)


def _fitting(dataset: Dataset, survey: Survey, recipe: Recipe, inventories: list[Inventory]) -> Recipe | None:
    """Fewer bags if that leaves enough; else looser rules, and then larger frames, as well."""
    most = sum(each["frames"] - each["empty_frames"] for each in inventories)
    best = None
    for looser in _loosenings(recipe, any(each["negative_bags"] for each in inventories)):
        if looser.source.scale != dataset.settings.scale:
            dataset = read_dataset(dataset.root, looser.source)
        found = _with_fewer_bags(dataset, survey, looser, most)
        if found and (best is None or found.bags.train[0] > best.bags.train[0]):
            best = found
        if best and best.bags.train[0] >= min(_ENOUGH_BAGS, recipe.bags.train[0]):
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


def _with_fewer_bags(dataset: Dataset, survey: Survey, recipe: Recipe, most: int) -> Recipe | None:
    count = min(most, recipe.bags.train[0])
    while count >= _FEWEST_BAGS:
        share = count / recipe.bags.train[0]
        train, test = (
            [max(_FEWEST_BAGS, round(n * share)) for n in part] for part in (recipe.bags.train, recipe.bags.test)
        )
        with suppress(InputError):
            fewer = recipe.changed(f"bags.train={train}", f"bags.test={test}")
            _try(split_dataset(dataset, fewer.bags, fewer.seed, survey), fewer)
            return fewer
        count -= max(1, count // 10)
    return None
