"""Table 1 and Figure 5 of Li, Tax, Duin and Loog (2013), with their settings, on the five benchmarks in BAGS."""

from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import RepeatedStratifiedKFold

from hda_mil import BagData, load_bags
from hda_mil.mil import GammaRule
from hda_mil.system.parallel import in_parallel

SETS = {  # file and C
    "MUSK1": ("musk1.csv", 32),
    "MUSK2": ("musk2.csv", 64),
    "Elephant": ("elephant.csv", 32),
    "Tiger": ("tiger.mat", 2),
    "Fox": ("fox.mat", 2),
}
PUBLISHED = {
    "gamma": [88.38, 84.92, 84.35, 80.75, 62.80],
    "sum": [89.22, 85.04, 84.25, 79.30, 63.05],
    "product": [88.42, 83.67, 84.75, 78.15, 62.55],
    "alpha": [0.82, 0.77, 0.80, 0.51, 0.88],
}
RULES = ["gamma", "sum", "product"]


def held_out_bags(data: BagData, C: float, fold: tuple[np.ndarray, np.ndarray]) -> pd.DataFrame:
    """A row for each: whether each rule got it right, and its share of concept instances."""
    train, test = ([data.bags[i] for i in indices] for indices in fold)
    qda = QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1)  # needs scikit-learn 1.8
    model = GammaRule(C, class_weight=None, alpha_classifier=qda).fit(train, data.labels[fold[0]])
    labels, scores = data.labels[fold[1]], model.rule_scores(test)
    shares = [concept.mean() for concept in model.predict_instances(test)]
    right = {rule: 100 * ((scores[rule] > 0) == labels) for rule in RULES}
    return pd.DataFrame(right | {"label": labels, "share": shares, "alpha": model.alpha_})


def figure_5(outcomes: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure(figsize=(14, 5), layout="constrained")
    for column, (name, bags) in zip(figure.subplots(2, len(outcomes)).T, outcomes.items(), strict=True):
        for axes, label, kind in zip(column, (1, 0), ("positive", "negative"), strict=True):
            axes.hist(bags.share[bags.label == label], bins=np.linspace(0, 1, 11))
            axes.set(title=f"{name}, {kind} bags")
    figure.supxlabel("share of a held-out bag's instances given to the concept")
    figure.supylabel("bags")
    return figure


@click.command(help=__doc__)
@click.argument("bags", type=Path)
@click.argument("out", type=Path)
@click.option("--repeats", default=10, show_default=True)
def main(bags: Path, out: Path, repeats: int) -> None:
    outcomes = {}
    for name, (file, C) in SETS.items():
        data = load_bags(bags / file)
        folds = list(
            RepeatedStratifiedKFold(n_splits=10, n_repeats=repeats, random_state=0).split(data.bags, data.labels)
        )
        outcomes[name] = pd.concat(in_parallel(partial(held_out_bags, data, C), folds, jobs=None, title=name))
    ours = pd.DataFrame({name: rows[list(PUBLISHED)].mean() for name, rows in outcomes.items()})
    table = pd.concat({"ours": ours, "published": pd.DataFrame(PUBLISHED, index=list(SETS)).T}).swaplevel()
    table = table.loc[list(PUBLISHED)].assign(Mean=table.mean(axis=1)).round(2)
    print(table.to_string())
    out.mkdir(parents=True, exist_ok=True)
    table.to_csv(out / "table-1.csv")
    figure_5(outcomes).savefig(out / "figure-5.png")


if __name__ == "__main__":
    main()
