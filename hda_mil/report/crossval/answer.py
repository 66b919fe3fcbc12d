"""The answer of a cross-validation: the best method, whether it beats chance, and what matters."""

import math

import pandas as pd

from hda_mil.evaluation.crossval.findings import CrossvalFindings, DatasetFindings
from hda_mil.evaluation.crossval.ranks import MeanRanks
from hda_mil.evaluation.methods import method_name
from hda_mil.report.answer import Answer, best_sentence, chance_sentence, estimate_text, listed, ranking_table
from hda_mil.report.tables import TitledTable

MEASURE = "balanced accuracy"
_MOST_NAMED = 4


def crossval_answer(findings: CrossvalFindings) -> Answer:
    if len(findings.datasets) > 1:
        sentences = [_best_over_datasets(findings), _chance_over_datasets(findings), _spreads(findings)]
        return Answer(sentences, _ranks_table(findings))
    [dataset] = findings.datasets
    ranking = dataset.ranking
    sentences = [best_sentence(ranking, MEASURE), chance_sentence(ranking, dataset.chance), _what_matters(dataset)]
    return Answer(sentences, ranking_table(ranking, MEASURE))


def _what_matters(dataset: DatasetFindings) -> str:
    """Within one data set: the choice of method, or with one method, the kind of its errors."""
    ranking = dataset.ranking
    best, *others = ranking.contenders
    if not others:
        return (
            f"It finds {dataset.recall:.0%} of the positive bags, "
            f"and calls {dataset.false_alarms:.0%} of the negative ones positive."
        )
    among_contenders = [each for each in ranking.differences if each.second in others]
    clear = [each for each in among_contenders if each.estimate.sign]
    if clear:
        first, second, lead = max(clear, key=lambda each: each.estimate.value)
        return (
            f"The choice of method matters: {method_name(first)} is ahead of {method_name(second)} "
            f"by {estimate_text(lead)}."
        )
    last = method_name(others[-1]) if len(others) == 1 else f"the last, {method_name(others[-1])},"
    return (
        f"These bags do not show that the choice of method matters: {method_name(best)} is ahead of {last} "
        f"by {estimate_text(ranking.leads[others[-1]])}."
    )


def _best_over_datasets(findings: CrossvalFindings) -> str:
    ranks, count = findings.ranks, len(findings.datasets)
    best, *others = ranks.ranks
    if not others:
        aside = " besides the reference" if len(findings.method_means) > 1 else ""
        mean = findings.method_means[best]
        return f"{method_name(best)} is the only method{aside}, and its mean {MEASURE} is {mean:.2f}."

    leaders = _few([method_name(method) for method in ranks.tied], "methods")
    lead = f"{leaders} {'share' if len(ranks.tied) > 1 else 'has'} the best mean rank, {ranks.ranks[best]:.1f}"
    worse = [method_name(method) for method in others if ranks.differ(best, method)]
    if math.isinf(ranks.critical_difference):
        return (
            f"{lead}, but {count} data sets are too few to show that any method is better in general: "
            f"that takes at least {findings.datasets_needed}."
        )
    if not worse:
        return f"{lead}, but over these {count} data sets no other method is clearly worse."
    if len(worse) == len(others):
        return f"{method_name(best)} is the best method: over {count} data sets, it clearly ranks above every other."
    return f"{lead}, but only {_few(worse, 'methods')} {'is' if len(worse) == 1 else 'are'} clearly worse."


def _chance_over_datasets(findings: CrossvalFindings) -> str:
    best, count = method_name(findings.ranks.best), len(findings.datasets)
    chance = f"chance ({findings.datasets[0].chance.chance:.2f})"
    unclear = [dataset.name for dataset in findings.datasets if dataset.chance.sign <= 0]
    if not unclear:
        return f"{best} clearly beats {chance} on every data set."
    if len(unclear) == count:
        return f"{best} is not shown to beat {chance} on any data set."
    clear = f"{count - len(unclear)} of the {count} data sets"
    return f"{best} clearly beats {chance} on {clear}, but not clearly on {_few(unclear, 'others')}."


def _spreads(findings: CrossvalFindings) -> str:
    """How far the data sets lie apart, and how far the methods."""
    means = findings.dataset_means
    hardest, easiest = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    of_datasets = f"from {means[hardest]:.2f} on {hardest} to {means[easiest]:.2f} on {easiest}"
    of_methods = [findings.method_means[method] for method in findings.ranks.ranks]
    if len(of_methods) == 1:
        return f"Its {MEASURE} goes {of_datasets}."
    between_methods = f"from {min(of_methods):.2f} to {max(of_methods):.2f} between the methods"
    if findings.ranks.any_differ:
        return f"The choice of method matters: mean {MEASURE} goes {between_methods}."
    spreads = f"{of_datasets}, and {between_methods}"
    if means[easiest] - means[hardest] > max(of_methods) - min(of_methods):
        return f"The data sets lie further apart than the methods: mean {MEASURE} goes {spreads}."
    return f"Mean {MEASURE} goes {spreads}."


def _ranks_table(findings: CrossvalFindings) -> TitledTable:
    ranks = findings.ranks
    references = [method for method in findings.method_means if method not in ranks.ranks]
    rows = [
        {
            "Method": method_name(method),
            "Mean rank": f"{ranks.ranks[method]:.2f}" if method in ranks.ranks else "",
            f"Mean {MEASURE}": f"{findings.method_means[method]:.2f}",
            "Against the best": _standing(ranks, method),
        }
        for method in [*ranks.ranks, *references]
    ]
    title = f"The methods over {len(findings.datasets)} data sets"
    if len(ranks.ranks) == 1:
        return TitledTable(title, pd.DataFrame(rows).drop(columns=["Mean rank", "Against the best"]))
    return TitledTable(title, pd.DataFrame(rows), f"Rank 1 is the highest {MEASURE} on a data set.")


def _standing(ranks: MeanRanks, method: str) -> str:
    if method not in ranks.ranks:
        return "a reference"
    if method in ranks.tied:
        return "the best rank"
    if math.isinf(ranks.critical_difference):
        return "cannot say"
    return "clearly worse" if ranks.differ(ranks.best, method) else "not clearly worse"


def _few(names: list[str], plural: str) -> str:
    return listed(names) if len(names) <= _MOST_NAMED else f"{len(names)} {plural}"
