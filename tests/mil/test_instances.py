"""Results for instances through pipelines, searches and `TunedThreshold`."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from hda_mil import BagData, InputError, crossval, mil
from tests.support import planted

BAGS, LABELS, TRUTH = planted()
NEW, _, NEW_TRUTH = planted(seed=1)


def pipeline(learner=None):
    return make_pipeline(mil.PerInstance(PCA(2)), "passthrough", learner or mil.BagMarginSVM())


def first_five():
    return make_pipeline(FunctionTransformer(lambda bags: [bag[:5] for bag in bags]), mil.BagMarginSVM())


MODELS = {
    "pipeline": pipeline,
    "pipeline in a pipeline": lambda: make_pipeline(pipeline()),
    "search": lambda: GridSearchCV(pipeline(), {"bagmarginsvm__C": [1.0]}, cv=2),
    "search in a pipeline": lambda: pipeline(GridSearchCV(mil.BagMarginSVM(C=0.001), {"C": [1.0]}, cv=2)),
    "tuned": lambda: mil.TunedThreshold(pipeline(), folds=2),
}


@pytest.mark.parametrize("name", MODELS)
def test_results_are_those_of_the_steps_done_by_hand(name):
    pca = PCA(2).fit(np.concatenate(BAGS))
    by_hand = mil.BagMarginSVM().fit(list(map(pca.transform, BAGS)), LABELS)
    new = list(map(pca.transform, NEW))
    model = MODELS[name]().fit(BAGS, LABELS)
    scores = np.concatenate(mil.score_instances(model, NEW))
    np.testing.assert_allclose(scores, np.concatenate(by_hand.score_instances(new)), atol=0.01)
    np.testing.assert_array_equal(np.concatenate(mil.predict_instances(model, NEW)), scores > 0)
    np.testing.assert_array_equal(mil.witnesses(model, NEW), by_hand.witnesses(new))


def test_a_tuned_threshold_has_the_methods_of_the_learner_in_its_pipeline():
    model = MODELS["tuned"]().fit(BAGS, LABELS)
    assert sum(flags[i] for flags, i in zip(NEW_TRUTH, model.witnesses(NEW), strict=True)) == 30
    assert not hasattr(mil.TunedThreshold(pipeline(mil.MILES())), "witnesses")


def test_crossval_reports_instances_wherever_a_pipeline_has_them():
    estimators = {name: make() for name, make in MODELS.items()}
    estimators |= {"bags only": pipeline(mil.MILES()), "drops instances": first_five()}
    data = BagData(BAGS, LABELS, np.arange(len(BAGS)), instance_labels=TRUTH)
    results = crossval(data, [], estimators=estimators, folds=2, repeats=1, jobs=1)
    aucs = results.query("level == 'instance' and metric == 'auc'").set_index("method").value
    assert set(aucs.index) == set(MODELS)
    assert aucs.min() > 0.95


def test_a_model_without_results_for_the_instances_says_why():
    with pytest.raises(InputError, match="MILES has no score_instances"):
        mil.witnesses(pipeline(mil.MILES()).fit(BAGS, LABELS), NEW)
    with pytest.raises(InputError, match="change the number of instances"):
        mil.witnesses(first_five().fit(BAGS, LABELS), NEW)
    with pytest.raises(NotFittedError):
        mil.witnesses(MODELS["search"](), NEW)
