"""Is it the rate of witnesses that matters, or their count? And how much label noise do the learners bear?

OUT gets two sweeps, `size` and `noise`, each with its runs and its report.
"""

from pathlib import Path

import click

import hda_mil

COMMON = ("evaluate.methods=mi-SVM,MI-SVM,gamma-rule", "evaluate.kernels=rbf")

# Sizes and rates both double. So 4 witnesses come at three rates (10 × 0.4, 20 × 0.2, 40 × 0.1), and each rate comes
# with three counts. All runs are tested on the same bags of 10, so that only the training bags differ.
SIZES = "bags.size=10,20,40"
WITH_SIZES = ("bags.rates=0.1,0.2,0.4", "bags.test_rates=0.1,0.2,0.3,0.4", "bags.test_size=10", "bags.train=40,40")

NOISES = "bags.label_noise=0,0.1,0.2,0.4"
WITH_NOISES = ("bags.rates=0.5",)


@click.command(help=__doc__)
@click.argument("data")
@click.argument("out", type=Path)
@click.option("--recipe", type=Path)
def main(data: str, out: Path, recipe: Path | None) -> None:
    for name, vary, changes in (("size", SIZES, WITH_SIZES), ("noise", NOISES, WITH_NOISES)):
        hda_mil.sweep(data, out / name, hda_mil.Recipe.load(recipe, COMMON + changes), vary=vary, progress=print)
        print((out / name / "answer.txt").read_text("utf-8"))


if __name__ == "__main__":
    main()
