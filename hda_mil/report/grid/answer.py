"""How well the pictures are told apart, and the objects found: a few sentences for each method."""

import math
from collections.abc import Iterator

from hda_mil.evaluation.grid.estimates import MethodEstimates
from hda_mil.evaluation.grid.findings import GridFindings
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import SUPERVISED, method_name


def headline(findings: GridFindings) -> str:
    """Which methods tell the classes apart, and which of them point at the object."""
    if not findings.general.units.are_enough:
        return "Testing is too small to say whether any score below is more than luck."
    apart = [each.method for each in findings.methods if _ranking(each).low > 0.5]
    if all("auc" in each.estimates for each in findings.methods):
        sentences = [_who(apart, len(findings.methods), "positive pictures above negative ones", "rank")]
    else:
        sentences = [_who(apart, len(findings.methods), "positive pictures from negative ones", "tell")]
    with_hits = [each for each in findings.methods if "hit" in each.estimates]
    if with_hits:
        pointing = [each.method for each in with_hits if each.estimates["hit"].low > findings.chance["hit"]]
        sentences.append(_who(pointing, len(findings.methods), "the object", "locate"))
    return " ".join(sentences)


def sentences(findings: GridFindings) -> Iterator[tuple[str, str]]:
    """Each method's name, and how it did."""
    for each in findings.methods:
        parts = [_ranking_sentence(each), *_decision_sentences(each)]
        if "hit" in each.estimates:
            parts.append(_hit_sentence(each.estimates["hit"], findings.chance["hit"]))
        if each.method == SUPERVISED:
            parts.append("It is a reference, which is told the training windows’ labels.")
        yield method_name(each.method), " ".join(parts)


def _who(methods: list[str], among: int, what: str, verb: str) -> str:
    """Such as "MI-SVM tells positive pictures from negative ones better than chance"."""
    names = list(map(method_name, methods))
    if not names:
        return f"No method is shown to {verb} {what} better than chance."
    if len(names) == 1:
        return f"{names[0]} {verb}s {what} better than chance."
    if len(names) == among:
        return f"Every method {verb}s {what} better than chance."
    return f"{', '.join(names[:-1])} and {names[-1]} {verb} {what} better than chance."


def _ranking(method: MethodEstimates) -> Estimate:
    """AUC or, for a method that gives no scores, balanced accuracy. Chance is 0.5 for both."""
    return method.estimates.get("auc", method.estimates["balanced_accuracy"])


def _ranking_sentence(method: MethodEstimates) -> str:
    name = "Bag AUC" if "auc" in method.estimates else "Balanced accuracy"
    estimate = _ranking(method)
    return f"{name} is {estimate.value:.2f}{_against(estimate, 0.5, '.2f')}."


def _decision_sentences(method: MethodEstimates) -> Iterator[str]:
    recall = method.estimates["recall"].value
    false_alarms = 1 - method.estimates["specificity"].value
    if method.one_class == 1 and recall in (0, 1):
        yield f"It calls every picture {'positive' if recall else 'negative'}."
        return
    yield f"It finds {_percent(recall)} of the positive pictures, and raises a false alarm on"
    yield f"{_percent(false_alarms)} of the negative ones."
    balanced = method.estimates["balanced_accuracy"]
    if _ranking(method).low > 0.5 >= balanced.low:
        yield "Unlike its ranking, these calls are not shown to be better than chance:"
        yield f"balanced accuracy is {balanced.value:.2f}."
    if method.one_class:
        yield "In at least one replicate it calls every picture the same."


def _hit_sentence(hit: Estimate, chance: float) -> str:
    where = f"{_percent(hit.value)} of the positive pictures"
    return f"Its best window touches the object in {where}{_against(hit, chance, '.0%')}."


def _against(estimate: Estimate, chance: float, style: str) -> str:
    """The interval, and where it lies from chance. `style` formats the numbers."""
    if math.isnan(estimate.low):
        return f", where chance is {chance:{style}}"
    if estimate.low > chance:
        verdict = "is above"
    elif estimate.high < chance:
        verdict = "is below"
    else:
        verdict = "cannot be told from"
    interval = f"95% interval {estimate.low:{style}} to {estimate.high:{style}}"
    return f" ({interval}), which {verdict} chance ({chance:{style}})"


def _percent(share: float) -> str:
    """It reads as 0% or 100% only where it is."""
    if 0 < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"
