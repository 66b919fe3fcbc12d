"""The folder of a cross-validation. It may gain data sets, methods and repeats, and loses none unless it is told to."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hda_mil.errors import InputError
from hda_mil.evaluation.crossval.datasets import Dataset
from hda_mil.evaluation.crossval.findings import CrossvalFindings
from hda_mil.evaluation.crossval.tables import Tables
from hda_mil.evaluation.methods import METHODS, method_name
from hda_mil.formats.data_frames import read_frame, render_frame
from hda_mil.report.crossval.names import PAGE, report_files
from hda_mil.run.ledger import Change, Ledger, claimed_for
from hda_mil.run.record import Entry, Inputs
from hda_mil.run.versions import Versions
from hda_mil.system.files import fingerprint

_RESULTS = "results.csv"
_TABLE_FILES = [f"{name}.csv" for name in Tables._fields]


class CrossvalFolder:
    def __init__(self, ledger: Ledger, change: Change, protocol: Inputs) -> None:
        self._ledger, self._change, self._protocol = ledger, change, protocol

    @classmethod
    @contextmanager
    def open(
        cls, path: Path, protocol: Inputs, sources: Iterable[Path], *, overwrite: bool
    ) -> Iterator["CrossvalFolder"]:
        """`protocol` is what all its results share, such as the number of folds. A source may be a folder."""
        with claimed_for(path, "crossval.json", protocol, overwrite=overwrite, data_folders=sources) as claim:
            ledger, change = claim
            for name in (*_TABLE_FILES, *report_files()):
                ledger.check_free(name)
                _check_is_folder((path / name).parent)
            yield cls(ledger, change, protocol)

    def check_nothing_is_lost(
        self, datasets: Sequence[Dataset], methods: Collection[str], repeats: int, *, overwrite: bool
    ) -> None:
        """Refuse a run that lacks some of the folder's results, unless it may `overwrite` them."""
        dropped = self._dropped(datasets, methods, repeats)
        if dropped and not overwrite:
            raise InputError(
                f"{self._ledger.path / _RESULTS}: has {dropped} that this run would drop. Ask for them as well, "
                "which costs nothing, choose a new folder, or pass --overwrite."
            )
        same_protocol = self._protocol.items() <= self._ledger.record.purpose.items()
        if same_protocol and not dropped and self._ledger.is_intact(_RESULTS):
            self._change.carried_over.update(_TABLE_FILES)

    def write(self, tables: Tables, findings: CrossvalFindings, versions: Versions) -> None:
        """The tables, and the report unless it is up to date."""
        methods = list(findings.method_means)
        bags = {dataset.checksum: dataset.name for dataset in findings.datasets}
        entry = Entry("crossval", {"bags": bags}, irreplaceable=not METHODS.keys() >= set(methods), versions=versions)
        for name, table in zip(_TABLE_FILES, tables, strict=True):
            self._change.write(name, render_frame(table), entry)
        self._ledger.record.purpose.pop("bags", None)

        settings = {"methods": list(map(method_name, methods)), "repeats": findings.repeats, **self._protocol}
        checksums = [self._change.written[name].sha256 for name in _TABLE_FILES]
        summaries = [dataset.summary for dataset in findings.datasets]
        self._write_report(findings, settings, versions, fingerprint(checksums, bags, summaries, settings, versions))

    def _write_report(
        self, findings: CrossvalFindings, settings: Mapping[str, Any], versions: Versions, made_from: str
    ) -> None:
        ledger, inputs = self._ledger, {"report": made_from}
        old = [name for name, entry in ledger.outputs.items() if entry.stage == "report"]
        if PAGE in old and all(ledger.is_current(name, inputs) for name in old):
            return
        from hda_mil.report.crossval.page import render_report  # which loads Matplotlib

        shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in settings.items()}
        files = render_report(findings, shown, versions)
        for name, content in files.items():
            self._change.write(name, content, Entry("report", inputs))
        self._change.remove(name for name in old if name not in files)

    def _dropped(self, datasets: Sequence[Dataset], methods: Collection[str], repeats: int) -> str:
        """What the folder has and this run lacks, in words. Bags are known by their checksums, so names may change."""
        ledger = self._ledger
        if _RESULTS not in ledger.outputs:
            return ""
        bags = ledger.outputs[_RESULTS].inputs.get("bags", {})
        if "bags" in ledger.record.purpose:  # where a folder for a single file has its checksum
            bags = {str(ledger.record.purpose["bags"]): "an earlier file"} | bags
        given = {dataset.checksum for dataset in datasets}
        missing = [name for checksum, name in bags.items() if checksum not in given]
        if missing:
            return f"results for other bags ({', '.join(missing)})"
        if not ledger.is_intact(_RESULTS):
            return ""  # it is absent, or was edited and so will be kept
        earlier = read_frame(ledger.path / _RESULTS)
        is_asked_for = earlier.method.isin(methods) & (earlier["repeat"] < repeats)
        return "" if is_asked_for.all() else "methods or repeats"


def _check_is_folder(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path}: is in the way of a folder. Move it, or choose another folder.")
