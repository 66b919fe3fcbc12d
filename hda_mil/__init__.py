"""Multiple-instance bags with a controlled share of positives, and the learners to study them.

Names are imported when they are first used, so that a command pays only for the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "BagData": "formats.bag_data",
    "CrossValidation": "stages.crossval",
    "InputError": "errors",
    "Recipe": "recipe",
    "answer": "stages.report",
    "build": "stages.build",
    "cluster": "system.parallel",
    "compare": "stages.compare",
    "crossval": "stages.crossval",
    "demo": "stages.run",
    "evaluate": "stages.evaluate",
    "export": "stages.export",
    "extract_features": "stages.features",
    "inspect": "stages.inspect",
    "load_bags": "sources.bag_files",
    "load_model": "models.file",
    "paper_tables": "stages.evaluate",
    "predict": "stages.predict",
    "run_study": "stages.run",
    "sweep": "stages.sweep",
    "train": "stages.train",
    "verify": "stages.verify",
    "write_report": "stages.report",
}

if TYPE_CHECKING:
    from hda_mil.errors import InputError as InputError
    from hda_mil.formats.bag_data import BagData as BagData
    from hda_mil.models.file import load_model as load_model
    from hda_mil.recipe import Recipe as Recipe
    from hda_mil.sources.bag_files import load_bags as load_bags
    from hda_mil.stages.build import build as build
    from hda_mil.stages.compare import compare as compare
    from hda_mil.stages.crossval import CrossValidation as CrossValidation
    from hda_mil.stages.crossval import crossval as crossval
    from hda_mil.stages.evaluate import evaluate as evaluate
    from hda_mil.stages.evaluate import paper_tables as paper_tables
    from hda_mil.stages.export import export as export
    from hda_mil.stages.features import extract_features as extract_features
    from hda_mil.stages.inspect import inspect as inspect
    from hda_mil.stages.predict import predict as predict
    from hda_mil.stages.report import answer as answer
    from hda_mil.stages.report import write_report as write_report
    from hda_mil.stages.run import demo as demo
    from hda_mil.stages.run import run_study as run_study
    from hda_mil.stages.sweep import sweep as sweep
    from hda_mil.stages.train import train as train
    from hda_mil.stages.verify import verify as verify
    from hda_mil.system.parallel import cluster as cluster


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
