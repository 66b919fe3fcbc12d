"""How well the pictures are told apart, and the objects found: a few sentences for each method."""

import math
from collections.abc import Iterator

from hda_mil.evaluation.grid.estimates import MethodEstimates
from hda_mil.evaluation.grid.findings import GridFindings
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import SUPERVISED, method_name
from hda_mil.report.tables import percent_text


def sentences(findings: GridFindings) -> Iterator[tuple[str, str]]:
    """Each method's name, and how it did."""
    for each in findings.methods:
        parts = [_ranking_sentence(each), *_decision_sentences(each)]
        if "hit" in each.estimates:
            parts.append(_hit_sentence(each.estimates["hit"], findings.chance["hit"]))
        if each.method == SUPERVISED:
            parts.append("It is a reference, which is told the training windows’ labels.")
        yield method_name(each.method), " ".join(parts)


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
    yield f"It finds {percent_text(recall)} of the positive pictures, and raises a false alarm on"
    yield f"{percent_text(false_alarms)} of the negative ones."
    balanced = method.estimates["balanced_accuracy"]
    if _ranking(method).low > 0.5 >= balanced.low:
        yield "Unlike its ranking, these calls are not shown to be better than chance:"
        yield f"balanced accuracy is {balanced.value:.2f}."
    if method.one_class:
        yield "In at least one replicate it calls every picture the same."


def _hit_sentence(hit: Estimate, chance: float) -> str:
    where = f"{percent_text(hit.value)} of the positive pictures"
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
