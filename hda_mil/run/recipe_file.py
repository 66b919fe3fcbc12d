"""A run's `recipe.toml`, which both hda-mil and the user write. Only the values that change are touched."""

import warnings
from typing import Any

import tomlkit

from hda_mil.errors import InputError
from hda_mil.manifests.index import Index
from hda_mil.recipe import SAMPLING_TABLES, Recipe
from hda_mil.run.folder import RECIPE, RunFolder
from hda_mil.system.files import read_text, write


def with_users_edits(run: RunFolder, asked: Recipe) -> Recipe:
    """The recipe that `build` was given, with what the user has since set in the run's own file.

    An edit stands until the command names a new value for its key.
    """
    path = run.path / RECIPE
    if not path.is_file():
        return asked
    given_now = _after_sampling(asked.by_key(only_given=True))
    given_before = given_now if run.record.has_older_edits else run.record.given or {}
    edits = {}
    for key, value in _after_sampling(Recipe.load(path).by_key()).items():
        if key in given_before and value == given_before[key]:
            continue  # the last command put it there
        if key not in given_now:
            edits[key] = value
        elif key in given_before and given_now[key] == given_before[key]:
            edits[key] = value
            warnings.warn(f"{path} was edited, so {key} is {value} and not {given_now[key]}.", stacklevel=3)
    return asked.with_values(edits)


def store_built_recipe(run: RunFolder, recipe: Recipe, index: Index, asked: Recipe) -> None:
    """Put `recipe` in the file, before the run gets the manifests of `index`. `asked` is what `build` was given."""
    path = run.path / RECIPE
    if path.is_file() and run.record.given is None:  # the user's own file, which must do as it is
        cure = "hda-mil did not write this file, and will not change it. Move it, or choose another folder."
        if Recipe.load(path).sampled_as(index, path, cure).by_key() != recipe.by_key():
            raise InputError(f"{path}: has other settings than this command. {cure}")
        return
    if path.is_file():
        _refuse_to_undo_sampling_edits(run, recipe)
    store_recipe(run, recipe)
    run.record.given = _after_sampling(asked.by_key(only_given=True))
    run.record.has_older_edits = False


def forget_given(run: RunFolder, before: Recipe, after: Recipe) -> None:
    """A value set by `evaluate --set` is no longer the last `build`'s."""
    if run.record.given:
        old, new = before.by_key(), after.by_key()
        run.record.given = {key: value for key, value in run.record.given.items() if old.get(key) == new.get(key)}


def store_recipe(run: RunFolder, recipe: Recipe, *, tables: tuple[str, ...] | None = None) -> None:
    """Write the file if there is none. Otherwise change the values that differ, in these `tables` or in all."""
    path = run.path / RECIPE
    if path.is_file():
        in_file = Recipe.load(path).by_key()
        differing = {
            key: value
            for key, value in recipe.by_key().items()
            if value != in_file[key] and (tables is None or key.partition(".")[0] in tables)
        }
        if differing:
            write(path, _edited(read_text(path), differing))
    else:
        run.record.given = run.record.given or {}
        run.save()
        write(path, recipe.render())
    run.recipe = recipe


def _refuse_to_undo_sampling_edits(run: RunFolder, recipe: Recipe) -> None:
    path, wanted = run.path / RECIPE, recipe.by_key()
    try:
        sampled = Recipe.of(run.index).by_key()
    except InputError:  # without an index, nothing tells an edit from an earlier setting
        return
    for key, value in Recipe.load(path).by_key(only_given=True).items():
        if key.partition(".")[0] in SAMPLING_TABLES and value not in ("auto", wanted[key], sampled[key]):
            raise InputError(
                f"{path}: was edited to say {key} = {value}, and this command has {wanted[key]}. Pass that file as "
                "--recipe, or undo the edit."
            )


def _edited(text: str, values: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    for key, value in values.items():
        table_name, _, name = key.rpartition(".")
        table = document.setdefault(table_name, tomlkit.table()) if table_name else document
        if value is None:
            del table[name]
        else:
            table[name] = value
    return tomlkit.dumps(document)


def _after_sampling(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key.partition(".")[0] not in SAMPLING_TABLES}
