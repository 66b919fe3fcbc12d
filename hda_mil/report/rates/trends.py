"""Whether the rate matters: a few sentences for each method."""

import math
from collections import defaultdict
from collections.abc import Iterator

from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import OTHER_START, method_name
from hda_mil.evaluation.rates.curves import Curve, Trend
from hda_mil.report.rates.curve_tables import STEP
from hda_mil.report.tables import kernel_name

_STARTS = {"bag-margin": "from the kernel mean ", "bag-margin-classic": "from the classic start "}


def sentences(curves: list[Curve], sweep: list[Curve]) -> Iterator[tuple[str, str]]:
    """Each method's name, and what the rate does to it."""
    for curve in curves:
        if (curve.level, curve.metric) == ("bag", "accuracy"):
            swept = [each for each in sweep if each.method in (curve.method, OTHER_START.get(curve.method))]
            parts = [_finding(curve), *_one_class_rates(curve), *_at_other_costs(curve, swept)]
            yield method_name(curve.method), " ".join(parts)


def _finding(curve: Curve) -> str:
    first = curve.points[0].value
    last = curve.points[-1].value
    slope = curve.slope
    if slope is None:
        return f"Bag accuracy is {first:.2f} at the one rate that was run, so there is no slope."
    if curve.is_always_one_class:
        return "At every rate it calls every bag the same, so it says nothing about the rate."
    if curve.unchanged:
        text = f"Bag accuracy is {first:.2f} at every rate: no test bag’s prediction changes with the rate."
        if math.isnan(slope.low):
            return f"{text} Testing is too small to say whether that would hold for other bags."
        _, _, high = _points(slope)
        most = high.replace("+", "±")
        return f"{text} A slope within {most} points for each {STEP:g} of rate could have gone unseen."

    value, low, high = _points(slope)
    size = f"{value} points for each {STEP:g} of rate"
    ends = f"from {first:.2f} at rate {curve.rates[0]:g} to {last:.2f} at rate {curve.rates[-1]:g}"
    if math.isnan(slope.low):
        return f"Bag accuracy goes {ends} ({size}), and Testing is too small to say whether that is chance."
    size += f" (95% interval {low} to {high})"
    if curve.trend:
        return f"Bag accuracy {curve.trend} with the rate: {size}, {ends}."
    return f"The study is too small to say whether the rate matters. Bag accuracy goes {ends}: {size}."


def _points(slope: Estimate) -> list[str]:
    """The slope and its ends in points for a step of rate, with enough decimals that neither end reads as 0."""
    value, low, high = (100 * STEP * number for number in slope)
    decimals = 1
    while decimals < 4 and 0 in (round(low, decimals), round(high, decimals)):
        decimals += 1
    return [f"{number:+z.{decimals}f}".replace("-", "−") for number in (value, low, high)]


def _one_class_rates(curve: Curve) -> Iterator[str]:
    if curve.slope and curve.is_always_one_class:
        return  # the finding says so
    shares = dict(zip(curve.rates, curve.one_class, strict=True))
    always = [f"{rate:g}" for rate, share in shares.items() if share == 1]
    sometimes = [f"{rate:g}" for rate, share in shares.items() if 0 < share < 1]
    if always:
        yield f"At rate {', '.join(always)}, it calls every bag the same."
    if sometimes:
        yield f"At rate {', '.join(sometimes)}, some of its models call every bag the same."


def _at_other_costs(curve: Curve, swept: list[Curve]) -> Iterator[str]:
    """What the sweep over C adds. Only a curve that could show a trend, with no one-class model, confirms anything."""
    if not swept or curve.slope is None or math.isnan(curve.slope.low):
        return
    trend = curve.trend
    kernel = ""  # named only where the sweep has another than the main curve
    if swept[0].kernels != curve.kernels:
        kernel = f"with the kernel fixed to {kernel_name(swept[0].kernels[0])}, "
    differing = [each for each in swept if each.trend not in (None, trend)]
    agreeing = [each for each in swept if trend and each.trend == trend and not any(each.one_class)]
    one_class = [each for each in swept if any(each.one_class)]

    if differing:
        by_trend: defaultdict[Trend | None, list[Curve]] = defaultdict(list)
        for each in differing:
            by_trend[each.trend].append(each)
        cases = "; ".join(_at_costs(members, f"it {other} ") for other, members in by_trend.items())
        yield f"That depends on the settings: {kernel}{cases}."
    elif len(agreeing) == len(swept):
        text = f"{kernel}it also {trend} at each C" if kernel else "that holds at every C"
        if len({each.method for each in swept}) > 1:
            text += " and from both starts"
        if any(each.slope and each.slope.value * curve.slope.value < 0 for each in swept):
            text += ", though the slope changes sign"
        yield _sentence(text)
    elif agreeing:
        yield _sentence(kernel + _at_costs(agreeing, f"it also {trend} "))
    if one_class:
        if kernel and (differing or agreeing):
            kernel = "with that kernel, "
        yield _sentence(f"{kernel}at least one model calls every bag the same {_at_costs(one_class)}")


def _at_costs(curves: list[Curve], claim: str = "") -> str:
    """Such as "from the classic start it rises at C = 10, 100"."""
    costs = defaultdict(list)
    for curve in curves:
        costs[_STARTS.get(curve.method, "")].append(f"{curve.C:g}")
    first, *others = costs.values()
    is_same_from_both_starts = others == [first]
    if is_same_from_both_starts:
        return f"from both starts {claim}at C = {', '.join(first)}"
    return "; ".join(f"{start}{claim}at C = {', '.join(each)}" for start, each in costs.items())


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
