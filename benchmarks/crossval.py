"""`crossval` of mi-SVM, MI-SVM and the γ-rule, against an earlier release from the project's git history."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Line

RELEASE = "3727d79"
ROOT = Path(__file__).parent.parent

# File, folds, and how many times faster we should be. Ten folds of the dogs would take the release a quarter hour.
CASES = (("corel_dogs.csv", 2, 5), ("musk2.csv", 10, 2))

_ONE_REPEAT = """
import json, sys, time
from hda_mil import crossval

small, file, folds = sys.argv[1:]
crossval(small, folds=2, repeats=1, jobs=1)  # so that importing and compiling are not on the clock
start = time.process_time()
results = crossval(file, folds=int(folds), repeats=1, jobs=1).query("level == 'bag' and metric == 'accuracy'")
print(json.dumps([time.process_time() - start, results.value.tolist()]))
"""


def lines(shared: Path, scratch: Path) -> Iterator[Line | str]:
    """CPU time of one repeat on one core, and each method's accuracy."""
    archive = subprocess.run(["git", "archive", RELEASE, "hda_mil"], cwd=ROOT, check=True, stdout=subprocess.PIPE)
    subprocess.run(["tar", "-x"], cwd=scratch, input=archive.stdout, check=True)
    (scratch / "tomli_w.py").touch()  # the release imports this to write recipes, which `crossval` never does
    bags = shared.resolve() / "bags"
    for name, folds, target in CASES:
        theirs, their_accuracy = _one_repeat(scratch, bags, name, folds)
        ours, our_accuracy = _one_repeat(ROOT, bags, name, folds)
        yield Line(f"`crossval` of `{name}`, {folds} folds", f"release {RELEASE}", ours, theirs, 1 / target)
        yield f"| | accuracy of mi-SVM, MI-SVM and the γ-rule | {our_accuracy} | {their_accuracy} | | |"


def _one_repeat(code: Path, bags: Path, name: str, folds: int) -> tuple[float, str]:
    """The interpreter starts in `code`, and so imports the package that is there."""
    command = [sys.executable, "-c", _ONE_REPEAT, str(bags / "musk1.csv"), str(bags / name), str(folds)]
    seconds, accuracies = json.loads(subprocess.run(command, cwd=code, check=True, stdout=subprocess.PIPE).stdout)
    return seconds, ", ".join(f"{accuracy:.1%}" for accuracy in accuracies)
