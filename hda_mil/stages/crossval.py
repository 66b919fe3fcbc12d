"""`crossval`: any bag files to cross-validated scores, and to which method is better."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from hda_mil.errors import InputError
from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.crossval.datasets import Dataset, prepare, without_copies
from hda_mil.evaluation.crossval.findings import CrossvalFindings, compute_findings
from hda_mil.evaluation.crossval.tables import Tables, joined, tabulate
from hda_mil.evaluation.crossval.tuning import fit_missing
from hda_mil.evaluation.methods import Candidate, gather_methods
from hda_mil.recipe import Recipe
from hda_mil.report.crossval.answer import crossval_answer
from hda_mil.report.crossval.tables import all_metrics_table
from hda_mil.run.crossval_folder import CrossvalFolder
from hda_mil.run.folder import StrPath
from hda_mil.run.ledger import check_outside
from hda_mil.run.versions import FIT_LIBRARIES, installed_versions
from hda_mil.sources.bag_files import Column
from hda_mil.sources.named_bags import UNNAMED, Source, Sources, is_path, name_sources, read_source

PAPER_METHODS = ("instance-margin", "bag-margin", "gamma-rule")


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """What `crossval` gives with `details=True`. Printing it shows the answer, as the command does.

    Each table is also the CSV file of its name in `out`, and has the columns `repeat`, `method` and `dataset`.

    Attributes
    ----------
    results : DataFrame
        Each repeat's scores: `level`, `metric` and `value`.
    fold_scores : DataFrame
        The same for each `fold`.
    fold_settings : DataFrame
        What was chosen in each `fold`: `kernel`, `C`, `width`, `degree` and `other_settings`.
    bag_scores : DataFrame
        Each bag, from the `fold` that held it out: `bag_id`, `label`, `predicted` and `score`.
    findings : CrossvalFindings
        The report's numbers, such as `findings.ranks` and `findings.datasets[0].ranking.differences`.

    Examples
    --------
    >>> found = crossval("musk1.csv", "MI-SVM,auto", details=True)  # doctest: +SKIP
    >>> found.bag_scores.query("predicted != label").bag_id.value_counts()  # doctest: +SKIP
    """

    results: pd.DataFrame
    fold_scores: pd.DataFrame
    fold_settings: pd.DataFrame
    bag_scores: pd.DataFrame
    findings: CrossvalFindings

    def __repr__(self) -> str:
        summaries = "\n".join(f"{dataset.name}: {dataset.summary}" for dataset in self.findings.datasets)
        return f"{crossval_answer(self.findings)}\n\n{summaries}\n\n{all_metrics_table(self.findings)}"


@overload
def crossval(
    bags: Sources, methods: str | Iterable[str] = ..., *, details: Literal[False] = ..., **options: Any
) -> pd.DataFrame: ...
@overload
def crossval(
    bags: Sources, methods: str | Iterable[str] = ..., *, details: Literal[True], **options: Any
) -> CrossValidation: ...
def crossval(  # type: ignore[misc]  # the overloads leave the options to this signature
    bags: Sources,
    methods: str | Iterable[str] = PAPER_METHODS,
    *,
    positive: str | None = None,
    group: Column | None = None,
    ignore: Column | Iterable[Column] | None = None,
    keep: Column | Iterable[Column] | None = None,
    estimators: Mapping[str, Any] | None = None,
    kernels: str | Iterable[str] = ("linear", "poly", "rbf"),
    scale: bool | Literal["auto"] = "auto",
    folds: int = 10,
    repeats: int = 10,
    seed: int = 0,
    out: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    details: bool = False,
) -> pd.DataFrame | CrossValidation:
    """Cross-validate learners on any bags. Kernel, C and width are chosen inside each training fold.

    Parameters
    ----------
    bags : path, DataFrame or BagData; a list of them; or a dict of them by name
        What `load_bags` takes, or what it gives. Groups are kept together, and the classes in proportion. All are
        read and checked before the first fit, and one that repeats the bags of another is left out.
    methods : str or list of str, default the papers' three
        Ids or printed names, as a list or as "a,b".
    positive, group, ignore, keep : optional
        How to read each file or DataFrame, as for `load_bags`.
    estimators : dict, optional
        Your own learners by name, as for `evaluate`.
    kernels : str or list of str, default all three
        Those of "linear", "poly" and "rbf" to choose among.
    scale : bool or "auto", default "auto"
        Whether to standardise the features. "auto" does, except for sparse ones.
    folds, repeats : int, default 10
        Each repeat draws its folds anew.
    seed : int, default 0
    out : path, optional
        A folder for the tables and `report.html`. With it, a stopped run goes on where it stopped, and a further
        file, method or repeat costs only its own fits.
    overwrite : bool, default False
        Allow other results in `out` to be replaced.
    jobs : int, optional
        How many cores to use; by default all. It changes no result.
    details : bool, default False
        Whether to return each fold's scores and settings, each bag's predictions and the comparisons as well.

    Returns
    -------
    DataFrame or CrossValidation
        The results, with the columns `repeat`, `method`, `level`, `metric`, `value` and `dataset`. With `details`,
        a `CrossValidation` that holds them.

    Examples
    --------
    >>> results = crossval("musk1.csv", "MI-SVM,auto", repeats=2)  # doctest: +SKIP
    >>> print(crossval(["musk1.csv", "fox.mat"], "MI-SVM,auto", details=True))  # doctest: +SKIP
    """
    if folds < 2 or not 1 <= repeats <= 1000 or not 0 <= seed <= 10**6:
        raise InputError("crossval needs 2 or more folds, 1 to 1,000 repeats, and a seed from 0 to a million.")
    names = methods if isinstance(methods, str) else list(methods)
    asked = {"evaluate.methods": names, "evaluate.kernels": kernels if isinstance(kernels, str) else list(kernels)}
    settings = Recipe().with_values({key: value for key, value in asked.items() if value}).evaluate
    chosen = gather_methods(settings.methods if names else (), estimators)
    grids = [method.candidates(settings.kernels, scale) for method in chosen]
    protocol = {"folds": folds, "seed": seed, "kernels": list(settings.kernels), "scale": scale}

    sources = name_sources(bags)
    paths = [Path(source) for source in sources.values() if is_path(source)]
    if out is not None:
        check_outside(Path(out), {path.resolve() for path in paths})  # bags may be a folder
    datasets = []
    for name, source in sources.items():
        with _naming(name, source):
            data = read_source(source, positive=positive, group=group, ignore=ignore, keep=keep)
            datasets.append(prepare(name, data, grids, folds, range(1000 * seed, 1000 * seed + repeats)))
    datasets = without_copies(datasets)

    if out is None:
        tables, findings = _cross_validate(datasets, grids, protocol, None, jobs)
    else:
        with CrossvalFolder.open(Path(out), protocol, paths, overwrite=overwrite) as folder:
            folder.check_nothing_is_lost(datasets, [method.id for method in chosen], repeats, overwrite=overwrite)
            tables, findings = _cross_validate(datasets, grids, protocol, Path(out) / "cache", jobs)
            folder.write(tables, findings, installed_versions(*FIT_LIBRARIES))
    return CrossValidation(*tables, findings) if details else tables.results


def _cross_validate(
    datasets: Sequence[Dataset],
    grids: Sequence[list[Candidate]],
    protocol: Mapping[str, Any],
    cache_folder: Path | None,
    jobs: int | None,
) -> tuple[Tables, CrossvalFindings]:
    tables = []
    for dataset in datasets:
        cache = Cache(cache_folder, [dataset.checksum, protocol, installed_versions(*FIT_LIBRARIES)])
        with _naming(dataset.name):
            fit_missing(dataset, grids, cache, jobs)
        tables.append(tabulate(dataset, grids, cache))
    return joined(tables), compute_findings(datasets, tables)


@contextmanager
def _naming(name: str, source: Source | None = None) -> Iterator[None]:
    """Say which data set an error is about, unless it begins with its file already."""
    try:
        yield
    except InputError as error:
        names_its_file = is_path(source) and str(error).startswith(str(Path(source)))
        if name != UNNAMED and not names_its_file:
            error.args = (f"{name}: {error}",)
        raise
