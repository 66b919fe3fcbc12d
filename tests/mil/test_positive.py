"""Which label is the positive one."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hda_mil import BagData, InputError, crossval, mil
from hda_mil.evaluation.fitting import Training
from tests.mil.test_contract import BAGS, LABELS, LEARNERS, NEW, TRUTH

WORDS = np.array(["healthy", "cancer"])


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_a_learner_must_be_told_which_word_is_positive(learner):
    with pytest.raises(InputError, match="positive='cancer' or positive='healthy'"):
        clone(learner).fit(BAGS, WORDS[LABELS])
    told = clone(clone(learner).set_params(positive="cancer")).fit(BAGS, WORDS[LABELS])
    plain = clone(learner).fit(BAGS, LABELS)
    assert told.predict(NEW).tolist() == WORDS[plain.predict(NEW)].tolist()
    np.testing.assert_array_equal(told.decision_function(NEW), -plain.decision_function(NEW))  # for classes_[1]
    if hasattr(plain, "score_instances"):
        np.testing.assert_array_equal(told.score_instances(NEW)[0], plain.score_instances(NEW)[0])


@pytest.mark.parametrize(
    "pair",
    [(0, 1), (-1, 1), (1, 2), (False, True), ("0", "1"), ("N", "Y"), ("No", "YES"), ("normal", "cancer"), ("-", "+")],
)
def test_a_plain_pair_needs_no_telling(pair):
    assert mil.SetKernelSVM().fit(BAGS, np.array(pair, object)[LABELS]).positive_class_ == pair[1]


@pytest.mark.parametrize("pair", [("cat", "dog"), ("F", "M"), ("x", "y"), ("1", "2"), ("no", "none"), ("yes", "Yes")])
def test_no_other_pair_of_words_is_guessed(pair):
    with pytest.raises(InputError, match="nothing says"):
        mil.SetKernelSVM().fit(BAGS, np.array(pair)[LABELS])


def test_the_smaller_number_can_be_named():
    told = mil.BagMarginSVM(positive=0).fit(BAGS, 1 - LABELS)
    assert told.predict(NEW).tolist() == (1 - mil.BagMarginSVM().fit(BAGS, LABELS).predict(NEW)).tolist()


@pytest.mark.parametrize(("outer", "inner"), [("cancer", None), (None, "cancer"), ("cancer", "cancer")])
def test_positive_passes_into_and_out_of_a_tuned_threshold(outer, inner):
    def tuned(outer, inner):
        pipeline = make_pipeline(mil.PerInstance(StandardScaler()), mil.BagMarginSVM(positive=inner))
        return mil.TunedThreshold(GridSearchCV(pipeline, {}, cv=2), folds=2, positive=outer)

    told, plain = tuned(outer, inner).fit(BAGS, WORDS[LABELS]), tuned(None, None).fit(BAGS, LABELS)
    np.testing.assert_array_equal(told.decision_function(NEW), -plain.decision_function(NEW))
    assert told.estimator.estimator[-1].positive == inner
    with pytest.raises(InputError, match="disagree"):
        tuned("healthy", "cancer").fit(BAGS, WORDS[LABELS])


def test_instance_labels_follow_the_bags_labels():
    words = [WORDS[flags.astype(int)] for flags in TRUTH]
    told = mil.SupervisedSVM(positive="cancer").fit(BAGS, WORDS[LABELS], instance_labels=words)
    plain = mil.SupervisedSVM().fit(BAGS, LABELS, instance_labels=TRUTH)
    np.testing.assert_array_equal(told.score_instances(NEW)[0], plain.score_instances(NEW)[0])
    with pytest.raises(InputError, match="instance_labels holds"):
        mil.SupervisedSVM().fit(BAGS, LABELS, instance_labels=words)


@pytest.mark.parametrize("pair", [("non-musk", "musk"), (1, 2), (-1, 1)])
def test_evaluation_turns_both_levels_of_labels_into_0_and_1(pair):
    pair = np.array(pair)
    training = Training.of(BagData(BAGS, pair[LABELS], np.arange(60), [pair[flags.astype(int)] for flags in TRUTH]))
    assert training.labels.tolist() == LABELS.tolist()
    assert training.instance_labels.tolist() == np.concatenate(TRUTH).tolist()


def test_crossval_says_how_to_name_the_positive_word():
    with pytest.raises(InputError, match="Give the BagData 1 for those"):
        crossval(BagData(BAGS, WORDS[LABELS], np.arange(60)), ["set-kernel"])
    with pytest.raises(InputError, match="leave `positive` out there"):
        crossval(BagData(BAGS, LABELS, np.arange(60)), [], estimators={"mine": mil.MInD(positive="cancer")}, jobs=1)
