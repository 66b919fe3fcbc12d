"""Records of format version 1, rewritten in today's format."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from hda_mil.errors import InputError
from hda_mil.manifests.index import FILE_NAME, read_index
from hda_mil.system.files import checksum

Json = dict[str, Any]

_SET = r"replicate-\d+/(training-([\d.]+|cl)|testing)"
_OUTPUT_NAMES = {
    "export.json": rf"index\.csv|crops/\d+/\d+\.png|{_SET}\.(csv|arff|mat)(\.json)?|{_SET}/\w+/\d+\.npy",
    "crossval.json": r"results\.csv",
}


def upgrade_version_1(path: Path, content: Json) -> Json:
    if path.name in _OUTPUT_NAMES:
        return {"purpose": content, "outputs": _outputs_by_name(path.parent, _OUTPUT_NAMES[path.name])}
    old = dict(content["outputs"])
    recipe, recipe_file = old.pop("recipe.toml", None), path.with_name("recipe.toml")
    outputs = {name: _entry(entry["inputs"]) | {"sha256": entry["sha256"]} for name, entry in old.items()}
    return {
        "data": content["data"],
        "given": {} if recipe else None,
        "has_older_edits": bool(recipe) and recipe_file.is_file() and checksum(recipe_file) != recipe["sha256"],
        "outputs": _manifests(path.parent / "manifests") | outputs,
    }


def _outputs_by_name(folder: Path, pattern: str) -> Json:
    """Version 1 knew these files only by their names. Without a checksum they count as edited, and are never lost."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    return {name: {} for name in names if re.fullmatch(pattern, name)}


def _manifests(folder: Path) -> Json:
    """Version 1 listed the manifests only in their own index."""
    with suppress(InputError):
        checksums = read_index(folder).manifests | {FILE_NAME: checksum(folder / FILE_NAME)}
        return {f"manifests/{name}": {"stage": "build", "sha256": sha256} for name, sha256 in checksums.items()}
    return {}


def _entry(inputs: Json) -> Json:
    """Version 1 told the stages apart by the names of their inputs."""
    if "study" in inputs:
        return {
            "stage": "evaluate",
            "inputs": {"study": inputs["study"], "release": inputs["release"], "estimators": inputs["estimators"]},
            "irreplaceable": inputs["estimators"] is not None,
            "versions": {library: [version] for library, version in inputs["versions"].items()},
        }
    if "describer" in inputs:
        return _features_entry(dict(inputs))
    return {"stage": "report", "inputs": inputs}


def _features_entry(inputs: Json) -> Json:
    """The describer was "channels", or a random name for one call with a user's function."""
    describer = inputs.pop("describer")
    if describer == "channels":
        return {"stage": "features", "inputs": inputs | {"kind": "channels", "version": 1}}
    replaced = {"layout": "grid"} if inputs.pop("layout") == "grid" else {}
    inputs |= {"kind": "function", "version": 1, "call": describer, "in place of": replaced}
    return {"stage": "features", "inputs": inputs, "irreplaceable": True}
