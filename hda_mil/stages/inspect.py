"""`inspect`: what the data offers."""

from pathlib import Path

from hda_mil.recipe import Recipe
from hda_mil.run_folder import StrPath
from hda_mil.sampling.inventory import Inventory, take_inventory
from hda_mil.sources.dataset import read_dataset


def inspect(data: StrPath, recipe: Recipe | None = None) -> list[Inventory]:
    """Counts for each sequence in the folder `data`."""
    recipe = recipe or Recipe()
    dataset = read_dataset(Path(data), recipe.source)
    return [take_inventory(footage, recipe.bags) for _, footage in sorted(dataset.sequences.items())]
