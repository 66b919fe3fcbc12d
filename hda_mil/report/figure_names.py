"""What a report's files are called. This needs no Matplotlib."""

ANSWER_FILE = "answer.txt"
OUTCOME_FIGURES = ("true-positives", "false-negatives", "false-positives", "true-negatives")
FRAME_FIGURES = ("windows", "windows-by-rate", "witnesses", *OUTCOME_FIGURES)
"""Those of any report that show frames, and so cannot be drawn again while the data is out of reach."""


def figure_files(name: str) -> tuple[str, str]:
    return f"figures/{name}.png", f"figures/{name}.pdf"
