"""The table of methods. A new learner is one file, in any package, and one line here.

A learner is imported only when it is first fitted, since scikit-learn alone takes a second to import.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from hda_mil.core.settings import suggest
from hda_mil.errors import InputError
from hda_mil.system.deep import require_deep
from hda_mil.system.extras import how_to_install

Grid = Mapping[str, Sequence[Any]]

SUPERVISED = "supervised"  # the reference that reports draw apart from the multiple-instance methods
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

    def differs_only_in_cost(self, other: "Candidate") -> bool:
        """Whether all their settings but C are equal."""
        return self.settings | {"C": None} == other.settings | {"C": None}

    def estimator(self) -> Any:
        """A new, unfitted estimator with these settings."""
        from sklearn.base import clone

        if isinstance(self.method.learner, str):
            return self.method.learner_class()(**self.method.fixed, **self.settings)
        estimator = clone(self.method.learner, safe=False)
        return estimator.set_params(**self.settings) if self.settings else estimator


@dataclass(frozen=True, eq=False)
class Method:
    """An entry of the table: a learner, the settings to choose among, and what the learner needs."""

    id: str
    name: str
    """As the papers print it."""
    learner: Any
    """A class that takes `scale`, written as "module:Class"; or a user's estimator."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Arguments that the class always gets."""
    grid: Grid | None = None
    """The settings to choose among. None stands for `KERNEL_GRIDS`."""
    version: int = 2
    """Of the algorithm. Raise it with any change that alters results, so that cached fits are made again.

    The default is for the methods that change only with the SVM solver.
    """
    needs_instance_labels: bool = False
    """Whether `fit` must be given `instance_labels`."""
    needs_extra: str | None = None
    """The extra of this package that installs what the learner imports."""
    without_details: Mapping[str, Any] = field(default_factory=dict)
    """Parameters that skip work which only describes a fit. They must change no prediction."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that its results depend on, besides the ones that every method uses."""
        return ("torch", "torchmil") if self.needs_extra == "deep" else ()

    def learner_class(self) -> Any:
        try:
            return resolve_name(self.learner)
        except ImportError as error:
            if self.needs_extra is None:
                raise
            cure = how_to_install(self.needs_extra)
            raise InputError(f"{self.name} needs the extra {self.needs_extra!r} ({error}). {cure}") from error

    def candidates(self, kernels: Iterable[str], scale: bool | Literal["auto"] = "auto") -> list[Candidate]:
        """Every combination of settings. `scale` applies to the table's learners; a user's estimator keeps its own."""
        scaling = {"scale": scale} if scale != "auto" and isinstance(self.learner, str) else {}
        if self.grid is None:
            grids: dict[str, Grid] = {kernel: {"kernel": [kernel], **KERNEL_GRIDS[kernel]} for kernel in kernels}
        else:
            grids = {"": self.grid}
        return [
            Candidate(self, kernel, dict(zip(grid, values, strict=True)) | scaling)
            for kernel, grid in grids.items()
            for values in product(*grid.values())
        ]


_WITHOUT_ALPHA = {"report_alpha": False}


def _combining_rule(rule: str, name: str) -> Method:
    return Method(f"{rule}-rule", name, "hda_mil.mil:GammaRule", {"rule": rule}, without_details=_WITHOUT_ALPHA)


def _neural(name: str) -> Method:
    return Method(name.lower(), name, f"hda_mil.mil:{name}", grid={}, version=1, needs_extra="deep")


METHODS = {
    method.id: method
    for method in (
        Method("instance-margin", "mi-SVM", "hda_mil.mil:InstanceMarginSVM"),
        Method("bag-margin", "MI-SVM", "hda_mil.mil:BagMarginSVM"),
        Method("bag-margin-classic", "MI-SVM (classic start)", "hda_mil.mil:BagMarginSVM", {"start": "feature-mean"}),
        _combining_rule("gamma", "γ-rule"),
        _combining_rule("sum", "Sum rule"),
        _combining_rule("product", "Product rule"),
        _combining_rule("presence", "Presence rule"),
        _combining_rule("vote", "Vote rule"),
        _combining_rule("mean", "Mean rule"),
        Method("single-instance", "Single-instance SVM", "hda_mil.mil:SingleInstanceSVM"),
        Method("set-kernel", "Set kernel", "hda_mil.mil:SetKernelSVM"),
        Method("miles", "MILES", "hda_mil.mil:MILES", grid=KERNEL_GRIDS["rbf"]),
        Method("mind", "MInD", "hda_mil.mil:MInD"),
        Method("auto", "AutoMIL", "hda_mil.mil:AutoMIL", grid={}, version=3),
        _neural("ABMIL"),
        _neural("DSMIL"),
        _neural("CLAM"),
        _neural("TransMIL"),
        Method(SUPERVISED, "Supervised", "hda_mil.mil:SupervisedSVM", version=3, needs_instance_labels=True),
    )
}


def gather_methods(identifiers: Iterable[str], estimators: Mapping[str, Any] | None) -> list[Method]:
    """The named methods of the table, then the user's `estimators`. Each is an estimator or (estimator, grid)."""
    methods = [METHODS[identifier] for identifier in identifiers]
    for name, given in (estimators or {}).items():
        if not name or any(name in (method.id, method.name) for method in METHODS.values()):
            raise InputError(f"{name!r} cannot name your estimator: a name must be new and not empty.")
        estimator, grid = given if isinstance(given, tuple) else (given, {})
        without_details = _WITHOUT_ALPHA if hasattr(estimator, "report_alpha") else {}
        extra = getattr(estimator, "needs_extra", None)
        methods.append(Method(name, name, estimator, grid=grid, needs_extra=extra, without_details=without_details))
    if not methods:
        raise InputError("There is no method to evaluate.")
    for method in methods:
        if method.needs_extra == "deep":
            require_deep(method.name)
            import_module("torch")  # before any thread starts, since SciPy in another would find it half imported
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
