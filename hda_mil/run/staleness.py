"""What each stage's files depend on, and so when they are out of date.

    build ─▶ features ─▶ evaluate ─▶ report

A file is used again only while the record holds its checksum and the inputs that it would be made from now. When a
stage changes its files, it removes the results and the report, so that nobody takes them for current.
"""

from collections.abc import Collection, Mapping

from hda_mil import __version__
from hda_mil.errors import InputError
from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.features.kinds import feature_kind
from hda_mil.features.kinds.function import settings_replaced
from hda_mil.report.figure_names import FRAME_FIGURES, figure_files
from hda_mil.run.folder import RunFolder, features_file
from hda_mil.run.ledger import Change
from hda_mil.run.record import Entry, Inputs
from hda_mil.sampling.sets import SetId
from hda_mil.sources.pixels import FrameReader
from hda_mil.system.files import fingerprint

RESULT_TABLES = ("sets", "selection", "models", "bag_scores", "window_scores", "sweep_scores", "results")

_ALWAYS_IN_FINGERPRINT = {"methods", "kernels", "folds", "select"}


def files_of(run: RunFolder, stage: str) -> list[str]:
    return [name for name, entry in run.outputs.items() if entry.stage == stage]


def remove_report(run: RunFolder, change: Change) -> None:
    """A report that shows frames cannot be made again while they are out of reach, and is then kept."""
    shows_frames = any(file in run.outputs for name in FRAME_FIGURES for file in figure_files(name))
    change.remove(files_of(run, "report"), keep=shows_frames and not _frames_in_reach(run))


def remove_results(run: RunFolder, change: Change) -> None:
    """Results from the user's own features are kept, since evaluating again would take the user's function."""
    change.remove(files_of(run, "evaluate"), keep=has_own_features(run))
    remove_report(run, change)


def has_own_features(run: RunFolder) -> bool:
    """Whether any features that are there came from the user's function."""
    return _own_features_entry(run) is not None


def wanted_identity(run: RunFolder) -> Inputs:
    """The identity that the features must have: that of the user's own if there are any, and else the recipe's."""
    if entry := _own_features_entry(run):
        return {"call": entry.inputs.get("call")} | settings_replaced(run.recipe.features)
    return feature_kind(run.recipe.features, run.index.bags.window).identity()


def features_inputs(run: RunFolder, readers: Mapping[str, FrameReader], identity: Inputs) -> dict[SetId, Inputs]:
    """What each set's features depend on, as far as these readers show."""
    index = run.index
    common = dict(identity)
    for name, reader in readers.items():
        source = index.sequences[name]
        stamp = fingerprint(index.source.scale, source.size, source.first_number, reader.stamp())
        common[f"pixels of {name}"] = stamp[:16]
    return {which: common | {"manifest": index.manifests[which.file(".csv")]} for which in index.sets()}


def current_features(run: RunFolder) -> dict[SetId, str]:
    """The checksum of each set's features, which must be up to date with all that can be seen from here."""
    checksums = {}
    for which, inputs in features_inputs(run, run.readers_in_reach(), wanted_identity(run)).items():
        run.manifests.check(which)
        checksums[which] = _current_checksum(run, features_file(which), inputs, "features")
    return checksums


def check_features(run: RunFolder, which: SetId, sequences: Collection[str]) -> None:
    """Refuse one set's features if they are out of date. Only the sequences that it is drawn from count."""
    readers = {name: reader for name, reader in run.readers_in_reach().items() if name in sequences}
    inputs = features_inputs(run, readers, wanted_identity(run))[which]
    _current_checksum(run, features_file(which), inputs, "features")


def results_inputs(settings: EvaluationSettings, features: Mapping[SetId, str]) -> Inputs:
    """A setting that a later release adds counts only where it is not the default, so stored results stay current."""
    counted = settings.model_dump(mode="json", include=_ALWAYS_IN_FINGERPRINT)
    counted |= settings.model_dump(mode="json", exclude_defaults=True)
    sets = [(which.replicate, which.name, which.rate, sha256) for which, sha256 in features.items()]
    return {"study": fingerprint(counted, sets)}


def algorithm_inputs(settings: EvaluationSettings) -> Inputs:
    """`evaluate` makes results again when these change. Until then, results of an earlier release can be reported."""
    return {"release": __version__, "algorithms": {name: METHODS[name].version for name in settings.methods}}


def current_results(run: RunFolder) -> list[str]:
    """The checksums of the results, which must be up to date and all from one evaluation."""
    inputs = results_inputs(run.recipe.evaluate, current_features(run))
    if "results.csv" in run.outputs:
        inputs["estimators"] = run.outputs["results.csv"].inputs.get("estimators")
    return [_current_checksum(run, f"{table}.csv", inputs, "evaluate") for table in reversed(RESULT_TABLES)]


def report_inputs(run: RunFolder, readers: Mapping[str, FrameReader]) -> Inputs:
    """Frames count only where they are in reach, so a report stays current when its data moves."""
    inputs = {"report": fingerprint(current_results(run), run.recipe.render(), __version__)}
    if readers:
        inputs["frames"] = fingerprint([reader.stamp() for reader in readers.values()])
    return inputs


def _own_features_entry(run: RunFolder) -> Entry | None:
    for name in files_of(run, "features"):
        if run.outputs[name].irreplaceable and (run.path / name).is_file():
            return run.outputs[name]
    return None


def _frames_in_reach(run: RunFolder) -> bool:
    try:
        return bool(run.readers())
    except InputError:
        return False


def _current_checksum(run: RunFolder, name: str, inputs: Inputs, command: str) -> str:
    if not run.is_current(name, inputs):
        raise InputError(
            f"{run.path / name}: is missing, or it or what it was made from has changed. "
            f"Run `hda-mil {command} {run.path}` first."
        )
    return str(run.outputs[name].sha256)
