"""The table of methods. A new learner is one file in `mil` and one line here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from typing import Any, Literal, NamedTuple

from hda_mil.core.settings import suggest
from hda_mil.errors import InputError

Grid = Mapping[str, Sequence[Any]]

SUPERVISED = "supervised"  # the one method that is shown instance labels
OTHER_START = {"bag-margin": "bag-margin-classic", "bag-margin-classic": "bag-margin"}

_C = (0.1, 1.0, 10.0, 100.0)
KERNEL_GRIDS: dict[str, Grid] = {  # in the order in which ties are broken
    "linear": {"C": _C},
    "poly": {"C": _C, "degree": (2, 3)},
    "rbf": {"C": _C, "width": (1.0, 4.0, 0.25)},
}


class Candidate(NamedTuple):
    """A method with its settings. `kernel` is empty where there is no choice of one."""

    method: "Method"
    kernel: str
    settings: dict[str, Any]

    def estimator(self) -> Any:
        from sklearn.base import clone

        learner = self.method.learner
        if isinstance(learner, str):
            return getattr(import_module("hda_mil.mil"), learner)(**self.method.fixed, **self.settings)
        estimator = clone(learner, safe=False)
        return estimator.set_params(**self.settings) if self.settings else estimator


@dataclass(frozen=True, eq=False)
class Method:
    id: str
    name: str
    """As the papers print it."""
    learner: Any
    """An estimator, or the name of a class in `hda_mil.mil`, which is slow to import."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid | None = None
    """The settings to choose among. None stands for the kernels and their grids."""

    def candidates(self, kernels: Iterable[str], scale: bool | Literal["auto"] = "auto") -> list[Candidate]:
        """Every combination of settings. `scale` is for our own learners: a user's estimator keeps its own."""
        scaling = {"scale": scale} if scale != "auto" and isinstance(self.learner, str) else {}
        grids = {"": self.grid} if self.grid is not None else {k: {"kernel": [k], **KERNEL_GRIDS[k]} for k in kernels}
        return [
            Candidate(self, kernel, dict(zip(grid, values, strict=True)) | scaling)
            for kernel, grid in grids.items()
            for values in product(*grid.values())
        ]


METHODS = {
    method.id: method
    for method in (
        Method("instance-margin", "mi-SVM", "InstanceMarginSVM"),
        Method("bag-margin", "MI-SVM", "BagMarginSVM"),
        Method("bag-margin-classic", "MI-SVM (classic start)", "BagMarginSVM", {"start": "feature-mean"}),
        Method("gamma-rule", "γ-rule", "GammaRule"),
        Method("sum-rule", "Sum rule", "GammaRule", {"rule": "sum"}),
        Method("product-rule", "Product rule", "GammaRule", {"rule": "product"}),
        Method("presence-rule", "Presence rule", "GammaRule", {"rule": "presence"}),
        Method("vote-rule", "Vote rule", "GammaRule", {"rule": "vote"}),
        Method("mean-rule", "Mean rule", "GammaRule", {"rule": "mean"}),
        Method("single-instance", "Single-instance SVM", "SingleInstanceSVM"),
        Method("set-kernel", "Set kernel", "SetKernelSVM"),
        Method("miles", "MILES", "MILES", grid=KERNEL_GRIDS["rbf"]),
        Method("mind", "MInD", "MInD"),
        Method("auto", "AutoMIL", "AutoMIL", grid={}),
        Method(SUPERVISED, "Supervised", "SupervisedSVM"),
    )
}


def gather_methods(identifiers: Iterable[str], estimators: Mapping[str, Any] | None) -> list[Method]:
    """Ours, then the user's. Each of those is an estimator, or a pair of an estimator and a grid of its settings."""
    methods = [METHODS[identifier] for identifier in identifiers]
    for name, given in (estimators or {}).items():
        if not name or any(name in (method.id, method.name) for method in METHODS.values()):
            raise InputError(f"{name!r} cannot name your estimator: a name must be new and not empty.")
        estimator, grid = given if isinstance(given, tuple) else (given, {})
        methods.append(Method(name, name, estimator, grid=grid))
    if not methods:
        raise InputError("There is no method to evaluate.")
    return methods


def method_id(spelling: str) -> str:
    """The id for an id in any letter case, or for a name exactly as it is printed."""
    ids = {method.name: method.id for method in METHODS.values()}
    if spelling in ids:
        return ids[spelling]
    if spelling.lower() in METHODS:
        return spelling.lower()
    if spelling.lower() in ("mi-svm", "misvm", "mi_svm"):
        raise InputError(f"{spelling!r} is ambiguous. Write mi-SVM (instance-margin) or MI-SVM (bag-margin).")
    raise InputError(f"unknown method {spelling!r}. {suggest(spelling, METHODS)}")


def method_name(identifier: str) -> str:
    return METHODS[identifier].name if identifier in METHODS else identifier
