"""The names of a comparison's factors and measures, and its sentences."""

from collections.abc import Iterator

from hda_mil.evaluation.across_runs.cells import ACCURACY, AUC, WINDOW_AUC, Measure
from hda_mil.evaluation.across_runs.effects import Effect
from hda_mil.evaluation.across_runs.factors import RATE, SIZE, Factor
from hda_mil.evaluation.across_runs.findings import Comparison
from hda_mil.evaluation.across_runs.runs import DATA, RUN
from hda_mil.evaluation.across_runs.scores import could_hide_an_effect
from hda_mil.evaluation.across_runs.shared_units import Pairing
from hda_mil.evaluation.across_runs.witnesses import RateOrCount
from hda_mil.evaluation.intervals import FEWEST_CLUSTERS
from hda_mil.evaluation.methods import method_name
from hda_mil.report.answer import estimate_text, listed

CHANGE = "+z.2f"
NO_RANKING = "These runs cannot say which method is best, since there is no setting at which all methods were run."
PAIRING_NAMES = {Pairing.FRAMES: "by frame", Pairing.UNITS: "in part", Pairing.NONE: "no"}

_FACTOR_NAMES = {RATE: "the training rate", DATA: "the data", RUN: "the run"}
_PAIRING_NOTES = {
    Pairing.FRAMES: "were tested on the same frames, so their differences are paired",
    Pairing.UNITS: (
        "were not tested on the same frames, so their differences are paired only in part: by the episodes or "
        "pictures that they share"
    ),
    Pairing.NONE: "share no test frames, so their differences are not paired, and their intervals are wider",
}


def measure_name(measure: Measure, comparison: Comparison) -> str:
    accuracy = "accuracy" if comparison.is_balanced else "balanced accuracy"
    return {ACCURACY: accuracy, AUC: "AUC", WINDOW_AUC: "window AUC"}[measure]


def factor_name(factor: Factor) -> str:
    """As it is written within a sentence."""
    return _FACTOR_NAMES.get(factor.key, factor.key)


def what_matters(comparison: Comparison) -> str:
    """The third sentence of the answer. It leaves the supervised reference aside."""
    measure = measure_name(ACCURACY, comparison)
    contenders = comparison.standings.ranking.contenders
    effects = [effect for effect in comparison.effects if effect.method in (None, *contenders)]
    if comparison.rate_or_count:
        others = [effect for effect in effects if effect.factor.key not in (SIZE, RATE)]
        clauses = [*_rate_or_count(comparison.rate_or_count, contenders, measure), *_verdicts(others, measure)]
    elif effects:
        clauses = list(_verdicts(effects, measure))
    else:
        return "No method was run at two values of one setting with all else the same, so no effect can be measured."
    sentence = "; ".join(clauses)
    return f"{sentence[0].upper()}{sentence[1:]}."


def basis_notes(comparison: Comparison) -> Iterator[str]:
    """What the intervals rest on, and so what they hold for."""
    if comparison.is_synthetic:
        yield "Synthetic data says nothing about HDA or any real video."
    subject = "The runs" if len(comparison.pairings) == 1 else "Some runs"
    for kind in sorted(comparison.pairings, reverse=True):
        yield f"{subject} {_PAIRING_NOTES[kind]}."
    if min(map(min, comparison.units)) < FEWEST_CLUSTERS:
        yield f"An interval needs {FEWEST_CLUSTERS} units in each class. What rests on a run with fewer has none."
    if comparison.has_cut_episodes:
        yield (
            "Episodes had to be cut into blocks of time, so the intervals hold for the frames of these recordings "
            "only, and not for other people, scenes or times."
        )
    if comparison.fewest_replicates == 1:
        yield "What rests on a run with one replicate leaves out the luck of the training draw."
    elif comparison.fewest_replicates == 2:
        yield "Two replicates tell little about the luck of the training draw, so more would narrow the intervals."
    if not comparison.standings.is_like_for_like:
        yield "Each method’s score is from its own settings, which may be the cause of any difference."
    elif comparison.standings.leaves_out_cells:
        yield "The methods are ranked only at the settings at which all of them were run."


def _rate_or_count(found: RateOrCount, contenders: list[str], measure: str) -> Iterator[str]:
    """A clause for the mean of the methods, and one for each effect that only single methods show."""
    doubling = found.overall[ACCURACY]
    own = {method_name(method): each for method, each in found.by_method[ACCURACY].items() if method in contenders}
    whose = f"{next(iter(own))}’s" if len(own) == 1 else "the methods’ mean"
    verdicts = {
        (True, True): "both the count of witnesses and their rate matter",
        (True, False): "the count of witnesses matters, and their rate is not shown to",
        (False, True): "the rate of witnesses matters, and their count is not shown to",
        (False, False): "neither the count of witnesses nor their rate is shown to matter by itself",
    }
    verdict = verdicts[bool(doubling.of_count.sign), bool(doubling.of_rate.sign)]
    if all(map(could_hide_an_effect, doubling)):
        verdict = "there is too little data to say whether the count of witnesses matters or their rate"
    yield (
        f"{verdict}: doubling the count at a fixed rate changes {whose} {measure} by "
        f"{estimate_text(doubling.of_count, CHANGE)}, and doubling the rate at a fixed count by "
        f"{estimate_text(doubling.of_rate, CHANGE)}"
    )
    for place, quantity in enumerate(("count", "rate")):
        exceptions = [name for name, each in own.items() if each[place].sign]
        if exceptions and not doubling[place].sign:
            yield f"but the {quantity} does matter to {listed(exceptions)}"


def _verdicts(effects: list[Effect], measure: str) -> Iterator[str]:
    """A clause for the factors that matter, one for those that may not, and one for those that cannot be judged."""
    clear = [effect for effect in effects if effect.change.sign]
    clear.sort(key=lambda effect: (effect.method is not None, -abs(effect.change.value)))
    matter = _factor_names(clear)
    judged = _factor_names([effect for effect in effects if not could_hide_an_effect(effect.change)])
    if clear:
        yield f"what matters is {listed(matter)}: {_example(clear[0], measure, len(matter) > 1)}"
    if unclear := [name for name in judged if name not in matter]:
        yield f"there is no clear effect of {' or of '.join(unclear)}"
    if unknown := [name for name in _factor_names(effects) if name not in judged]:
        yield f"there is too little data to judge {listed(unknown)}"


def _example(effect: Effect, measure: str, name_the_factor: bool) -> str:
    whose = "the methods’ mean" if effect.method is None else f"{method_name(effect.method)}’s"
    labels = effect.factor.labels
    subject = factor_name(effect.factor) if name_the_factor else "it"
    return (
        f"{whose} {measure} changes by {estimate_text(effect.change, CHANGE)} "
        f"as {subject} goes from {labels[effect.start]} to {labels[effect.end]}"
    )


def _factor_names(effects: list[Effect]) -> list[str]:
    return list(dict.fromkeys(_with_companions(effect.factor) for effect in effects))


def _with_companions(factor: Factor) -> str:
    if not factor.companions:
        return factor_name(factor)
    count = len(factor.companions)
    return f"{factor_name(factor)} (along with {factor.companions[0] if count == 1 else f'{count} other settings'})"
