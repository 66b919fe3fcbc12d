"""Figures 3 and 4 of Li, Tax, Duin and Loog (2013): the combining rules on two Gaussians."""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier

from hda_mil.mil import GammaRule, two_gaussians
from hda_mil.system.parallel import in_parallel

RULES = ["gamma", "presence", "vote", "mean", "product"]
PAPERS_K = 30 * 105 // 4  # a quarter of the instances in positive bags


def rule_accuracies(alpha: float, k: int, seed: int) -> dict[str, float]:
    """One fit, then every rule on new bags. α is estimated, not given."""
    model = GammaRule(classifier=KNeighborsClassifier(k, algorithm="brute"), alpha_classifier=qda())
    model.fit(*two_gaussians(alpha, seed=seed))
    bags, labels = two_gaussians(alpha, seed=seed + 1000)
    scores = model.rule_scores(bags)
    return {"alpha": alpha, "k": k} | {rule: np.mean((scores[rule] > 0) == labels) for rule in RULES}


def estimated_alpha(alpha: float, beta: float, seed: int) -> dict[str, float]:
    model = GammaRule(classifier=qda()).fit(*two_gaussians(alpha, beta, features=10, seed=seed))
    return {"alpha": alpha, "beta": beta, "estimate": model.alpha_}


def qda() -> QuadraticDiscriminantAnalysis:
    return QuadraticDiscriminantAnalysis(reg_param=0.01)


def figure_3(accuracies: pd.DataFrame, estimates: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(11, 8), layout="constrained")
    (scatter, alphas), by_k = figure.subplots(2, 2)
    bags, labels = two_gaussians(0.05)
    for label, name in ((1, "positive bags"), (0, "negative bags")):
        scatter.scatter(*np.vstack([bags[i] for i in np.flatnonzero(labels == label)]).T, s=4, label=name)
    scatter.set(title="(a) One draw, α = 0.05", xlabel="feature 1", ylabel="feature 2")
    for axes, (k, rows) in zip(by_k, accuracies.groupby("k", sort=False), strict=True):
        for rule, marker in zip(RULES, "os^vx", strict=True):
            summary = rows.groupby("alpha")[rule].agg(["mean", "std"])
            axes.errorbar(
                summary.index, summary["mean"], summary["std"], marker=marker, label=rule.replace("gamma", "γ")
            )
        axes.set(title=f"(b) The rules, k = {k}", xlabel="α", ylabel="bag accuracy", ylim=(0.4, 1.03))
    for beta, rows in estimates.groupby("beta"):
        summary = rows.groupby("alpha").estimate.agg(["mean", "std"])
        alphas.errorbar(summary.index, summary["mean"], summary["std"], marker="o", label=f"β = {beta}")
    alphas.axline((0.5, 0.5), slope=1, color="grey", linestyle=":")
    alphas.set(title="(c) Estimating α in 10 dimensions", xlabel="α", ylabel="estimate")
    scatter.legend()
    alphas.legend()
    for axes in by_k:
        axes.legend(loc="lower center", ncols=len(RULES), columnspacing=0.8, handlelength=1.2)
    return figure


def figure_4() -> Figure:
    bags, labels = two_gaussians(0.05)
    model = GammaRule(classifier=KNeighborsClassifier(100), alpha_classifier=qda()).fit(bags, labels)
    x, y = np.meshgrid(np.linspace(-4, 7, 150), np.linspace(-4, 4.5, 120))
    grid = [np.column_stack([x.ravel(), y.ravel()])]
    regions = {
        "(a) Concept by rule (15), k = 100": model.predict_instances(grid)[0],
        "(b) Without its weight": model.bag_posteriors(grid)[0] > 0.5,
    }
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, (title, concept) in zip(figure.subplots(1, 2), regions.items(), strict=True):
        axes.contourf(x, y, concept.reshape(x.shape), [-0.5, 0.5, 1.5], colors=["#e7d4e8", "#80e0e0"])
        axes.scatter(*np.vstack(bags).T, s=1, color="black", alpha=0.3)
        axes.set(
            title=title, xlabel="feature 1 (cyan is the concept)", ylabel="feature 2", xlim=(-4, 7), ylim=(-4, 4.5)
        )
    return figure


@click.command(help=__doc__)
@click.argument("out", type=Path)
@click.option("--repeats", default=10, show_default=True)
def main(out: Path, repeats: int) -> None:
    seeds = range(repeats)
    trials = [(step / 20, k, seed) for k in (PAPERS_K, 100) for step in range(1, 20) for seed in seeds]
    accuracies = pd.DataFrame(in_parallel(lambda trial: rule_accuracies(*trial), trials, jobs=None, title="rules"))
    estimates = pd.DataFrame(
        estimated_alpha(alpha, beta, seed)
        for alpha in (0.2, 0.4, 0.6, 0.8)
        for beta in (0.35, 0.5, 0.65, 0.8)
        for seed in seeds
    )
    print("Bag accuracy", accuracies.groupby(["k", "alpha"]).mean().round(3).to_string(), sep="\n")
    print("Estimated α", estimates.pivot_table("estimate", "alpha", "beta").round(3).to_string(), sep="\n")
    out.mkdir(parents=True, exist_ok=True)
    figure_3(accuracies, estimates).savefig(out / "figure-3.png")
    figure_4().savefig(out / "figure-4.png")


if __name__ == "__main__":
    main()
