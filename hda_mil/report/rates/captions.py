"""Each figure's caption, which says only what is so in this run."""

from hda_mil.evaluation.methods import SUPERVISED, method_name
from hda_mil.evaluation.rates.findings import RateFindings
from hda_mil.report.basis import with_intervals
from hda_mil.report.difference_chart import leads_caption
from hda_mil.report.standings import measure_name

_STAR = "* marks a rate at which at least one model predicts a single class."


def captions(findings: RateFindings) -> dict[str, str]:
    """By the figure's name."""
    general = findings.general
    standings = findings.verdict.standings
    several_rates = len(general.index.bags.rates) > 1
    means = ", as means over replicates" if general.index.replicates > 1 else ""
    intervals = with_intervals(general.units)
    levels = "bags and for windows" if findings.scores_windows else "bags"
    growth = " as the training rate grows" if several_rates else ""
    extremes = ", after training at the lowest and at the highest rate" if several_rates else ""
    alpha_method = method_name(findings.alpha.method) if findings.alpha else ""

    curves = (
        f"Scores on Testing against the training rate{means}{intervals}. "
        "Chance, for accuracy, is always naming the larger class."
    )
    if SUPERVISED in general.methods:
        curves += (
            " Supervised is an SVM that is told the windows’ labels: a reference, and no ceiling for bag accuracy."
        )
    return {
        "leads": leads_caption(standings.ranking, measure_name(standings)),
        "rate-curves": curves,
        "cost-curves": f"Bag accuracy against the training rate at each C{means}{intervals}.",
        "windows": (
            "Figure 1. Bags of the first replicate’s Training-CL: positive windows in solid red, and negative ones in "
            "dotted cyan."
        ),
        "right-by-class": (
            f"Figure 2. The share of each class that is called right, for {levels}{means}. In each pair the left bar "
            f"is the positive class. {_STAR}"
        ),
        "windows-by-rate": (
            f"Figure 3. A test bag of the first replicate in each row{growth}: windows called right in dotted green, "
            "and wrong in solid red."
        ),
        "rate-by-rate": (
            f"Accuracy in %, by the rate of the training set and that of the test bag{means}. A positive bag counts "
            f"under the nearest of the recipe’s test rates. {_STAR}"
        ),
        "alpha": f"{alpha_method}: the out-of-fold estimate of α against the true rate, which it never sees.",
        "witnesses": (
            f"Witnesses: the window with the highest score{extremes}, for the methods that score windows. A column is "
            "one positive test bag of the first replicate."
        ),
    }
