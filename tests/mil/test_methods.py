"""The table of methods, and what its entries do to fitting and to the cache of fits."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from hda_mil import BagData, InputError, mil
from hda_mil.evaluation.cache import Cache
from hda_mil.evaluation.fitting import Training, fit_and_test
from hda_mil.evaluation.methods import METHODS, Method, gather_methods
from hda_mil.mil.bags import as_bags
from tests.support import ROOT, planted

BAGS, LABELS, TRUTH = planted()
TRAINING = Training.of(BagData(BAGS, LABELS, np.arange(len(BAGS)), instance_labels=TRUTH))

OUTSIDE_LEARNER = """
import numpy as np

class Parrot:
    def fit(self, bags, y, instance_labels):
        self.labels = np.array([labels.max() for labels in instance_labels])

    def predict(self, bags):
        return self.labels
"""


def outcome_of(method, **options):
    return fit_and_test(method.candidates(["rbf"])[:1], TRAINING, as_bags(BAGS), **options)[0]


def test_a_method_may_live_in_any_module_and_ask_for_instance_labels(tmp_path, monkeypatch):
    (tmp_path / "outside_learner.py").write_text(OUTSIDE_LEARNER)
    monkeypatch.syspath_prepend(tmp_path)
    method = Method("parrot", "Parrot", "outside_learner:Parrot", grid={}, needs_instance_labels=True)
    np.testing.assert_array_equal(outcome_of(method)["bag_predicted"], LABELS == 1)


def test_a_missing_extra_is_named():
    method = Method("net", "Net", "a_package_that_is_not_installed:Net", grid={}, needs_extra="deep")
    with pytest.raises(InputError, match=r"Net needs the extra 'deep'.*pip install"):
        outcome_of(method)


def test_listing_the_candidates_imports_no_learner():
    program = (
        "import sys; from hda_mil.evaluation.methods import METHODS\n"
        "[method.candidates(['rbf']) for method in METHODS.values()]\n"
        "print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).strip() == "False"


@pytest.mark.parametrize("method", gather_methods(["gamma-rule"], {"mine": mil.GammaRule()}), ids=["ours", "a user's"])
def test_leaving_out_details_changes_no_score(method):
    full, quick = outcome_of(method), outcome_of(method, details=False)
    assert 0 < full["alpha"] <= 1
    assert np.isnan(quick["alpha"])
    np.testing.assert_array_equal(quick["bag_score"], full["bag_score"])


def test_a_cached_fit_records_its_version_and_serves_no_other(tmp_path, monkeypatch):
    method = METHODS["auto"]
    Cache(tmp_path, "inputs").put({"scores": [0.5]}, method.candidates([]))
    [file] = tmp_path.glob("*.npz")
    with np.load(file) as stored:
        assert stored["algorithm_version"] == method.version
    assert list(Cache(tmp_path, "inputs").get(method.candidates([]))) == ["scores"]

    monkeypatch.setitem(METHODS, "auto", replace(method, version=method.version + 1))
    assert Cache(tmp_path, "inputs").get(METHODS["auto"].candidates([])) is None
