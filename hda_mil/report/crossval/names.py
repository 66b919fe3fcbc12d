"""What the report's files are called. They are known before the first fit, and without Matplotlib."""

from hda_mil.report.figure_names import figure_files

PAGE = "report.html"
FIGURES = ("scores", "differences", "ranks")
TABLES = ("answer", "scores", "metrics", "differences", "settings")


def report_files() -> list[str]:
    """All that a report may have."""
    figures = [file for name in FIGURES for file in figure_files(name)]
    tables = [f"tables/{name}.{suffix}" for name in TABLES for suffix in ("csv", "tex")]
    return [PAGE, *figures, *tables]
