"""Any report's files: one page that needs nothing else, and each of its figures and tables by itself."""

import base64
from collections.abc import Mapping
from typing import NamedTuple

from hda_mil.evaluation.findings import Findings
from hda_mil.evaluation.methods import METHODS
from hda_mil.evaluation.stored import has_rates
from hda_mil.formats.data_frames import render_frame
from hda_mil.manifests.wording import concept_text, split_text
from hda_mil.report.basis import interval_note
from hda_mil.report.figure_names import figure_files
from hda_mil.report.style import Rendered
from hda_mil.report.tables import TitledTable, latex
from hda_mil.report.templating import template_environment


class Provenance(NamedTuple):
    """What the page says under "To repeat it"."""

    recipe: str
    feature_kind: str
    features: str
    """What they are, in a sentence."""
    versions: Mapping[str, str]
    """By library."""
    checksums: Mapping[str, str]
    """By file."""


class Content(NamedTuple):
    """What one kind of report puts into the page's frame. Figures, captions and tables are by name."""

    template: str
    """A file in `templates/` that extends `frame.html`."""
    values: Mapping[str, object]
    """What that template needs besides the values that `render_page` gives to all."""
    figures: Mapping[str, Rendered]
    captions: Mapping[str, str]
    tables: Mapping[str, TitledTable]


def render_content(content: Content, **more_values: object) -> str:
    """The page, with its figures inside it."""
    figures = {name: base64.b64encode(figure.png).decode() for name, figure in content.figures.items()}
    template = template_environment().get_template(content.template)
    values = {**content.values, **more_values}
    return template.render(figures=figures, captions=content.captions, tables=content.tables, **values)


def render_page(content: Content, findings: Findings, provenance: Provenance) -> str:
    """The page of a run."""
    return render_content(
        content,
        findings=findings,
        index=findings.index,
        concept=concept_text(findings.index),
        split_text=split_text(findings.index),
        interval_note=interval_note(findings.units, findings.index.replicates, has_rates(findings.index.sets())),
        provenance=provenance,
        own_estimators=[method for method in findings.methods if method not in METHODS],
    )


def separate_files(content: Content) -> dict[str, bytes | str]:
    """Each figure and table, by its path in the run folder."""
    files: dict[str, bytes | str] = {}
    for name, figure in content.figures.items():
        png, pdf = figure_files(name)
        files[png] = figure.png
        files[pdf] = figure.pdf
    for name, table in content.tables.items():
        files[f"tables/{name}.csv"] = render_frame(table.cells)
        files[f"tables/{name}.tex"] = latex(table)
    return files
