"""What the neural learners promise beyond the contract."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import hda_mil
from hda_mil import mil
from hda_mil.errors import InputError
from hda_mil.mil.bags import Bags, as_bags
from hda_mil.mil.neural import batches
from hda_mil.mil.neural.adapter import _stopping_fold
from tests.mil.extras import needs_deep
from tests.mil.test_contract import BAGS, LABELS, NEURAL_LEARNERS, NEW
from tests.support import ROOT, planted

each_learner = pytest.mark.parametrize("learner", NEURAL_LEARNERS, ids=str)
SMALL_TRANSFORMER = {"transf_att_dim": 8, "transf_n_heads": 2}
OTHER_MODELS = {
    "CAMIL": {"nystrom_att_dim": 8, "n_landmarks": 4},
    "CLAM_SB": {"k_sample": 2},
    "DeepGraphSurv": {},
    "DTFDMIL": {"n_groups": 2},
    "GTP": {"att_dim": 8, "n_clusters": 2, "n_heads": 2},
    "IIBMIL": {"att_dim": 8},
    "PatchGCN": {},
    "ProbSmoothABMIL": {"n_samples_train": 5, "n_samples_test": 5},
    "SETMIL": {"att_dim": 8},
    "SmABMIL": {},
    "SmoothABMIL": {},
    "SmTransformerABMIL": SMALL_TRANSFORMER,
    "TransformerABMIL": SMALL_TRANSFORMER,
    "TransformerProbSmoothABMIL": SMALL_TRANSFORMER | {"n_samples_train": 5, "n_samples_test": 5},
    "TransMIL": {"att_dim": 8},
}


def test_importing_the_learners_imports_no_pytorch():
    program = "import sys; from hda_mil import mil; mil.ABMIL(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).strip() == "False"


def test_without_the_extra_the_install_command_comes_before_any_work(monkeypatch, tmp_path):
    monkeypatch.setattr("hda_mil.system.deep.find_spec", lambda name: None)
    for ask in (
        lambda: mil.CLAM().fit([], []),
        lambda: hda_mil.crossval(tmp_path / "absent.csv", "MI-SVM,abmil"),
        lambda: hda_mil.crossval(tmp_path / "absent.csv", (), estimators={"mine": mil.TorchMIL("GTP")}),
    ):
        with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
            ask()


@given(
    st.lists(st.integers(1, 6000), min_size=1, max_size=30),
    st.sampled_from([batches.no_padding, batches.to_similar_bags, batches.to_squares]),
    st.booleans(),
)
def test_passes_hold_every_bag_once_and_are_bounded(sizes, padding, shuffled):
    shuffler = np.random.default_rng(0) if shuffled else None
    bags = Bags(np.repeat(range(len(sizes)), sizes), np.array(sizes))
    seen = []
    for members, rows, mask in batches.passes(bags, np.arange(len(sizes)), padding, shuffler):
        assert (bags.X[rows] == members[:, None]).all()
        assert len(members) == 1 or rows.size <= 4096
        seen += rows[mask].tolist()
    assert sorted(seen) == list(range(sum(sizes)))


def test_the_bags_that_decide_the_stop_are_whole_groups_of_both_classes():
    groups = np.arange(60) // 4
    training, held_out = _stopping_fold(LABELS == 1, groups, 0)
    assert not set(groups[training]) & set(groups[held_out])
    assert set(LABELS[held_out]) == {0, 1}
    assert len(held_out) == 12


@each_learner
def test_padding_changes_no_loss(learner):
    import torch

    from hda_mil.mil.neural.calling import call

    network = clone(learner).set_params(max_epochs=2).fit(BAGS, LABELS).network_
    bags = as_bags([bag[:size].astype(np.float32) for bag, size in zip(BAGS, (5, 8, 6, 1), strict=False)])

    def loss(X, mask):
        _, parts = call(network.compute_loss, torch.tensor(X[None]), torch.tensor(mask[None]), Y=torch.ones(1))
        return sum(parts.values()).item()

    for members, rows, masks in batches.passes(bags, np.arange(4), learner._padding):
        for member, padded, mask in zip(members, bags.X[rows], masks, strict=True):
            bag = list(bags)[member]
            assert loss(padded, mask) == pytest.approx(loss(bag, np.ones(len(bag), bool)), abs=1e-5)


@each_learner
def test_bags_from_one_instance_to_thousands(learner):
    random = np.random.RandomState(0)
    bags = [random.normal(size=(size, 3)) for size in (1, 2, 3, 17, 300, 5000)]
    model = clone(learner).set_params(max_epochs=1).fit(bags, [0, 1, 0, 1, 0, 1])
    scores = model.score_instances(bags)
    assert [len(of_bag) for of_bag in scores] == [len(bag) for bag in bags]
    assert np.isfinite(np.concatenate(scores)).all()
    order = random.permutation(17)
    np.testing.assert_array_equal(model.score_instances([bags[3][order]])[0], scores[3][order])


@needs_deep
def test_training_stops_early_with_the_best_epochs_weights():
    bags, labels, _ = planted(distance=0, features=40)
    model = mil.ABMIL().fit(bags, labels)
    best_epoch = int(np.argmin(model.held_out_losses_)) + 1
    assert best_epoch < model.n_iter_ < model.max_epochs
    stopped_there = mil.ABMIL(max_epochs=best_epoch).fit(bags, labels)
    np.testing.assert_array_equal(model.decision_function(bags), stopped_there.decision_function(bags))


@needs_deep
def test_fits_in_threads_equal_fits_in_turn_and_leave_pytorchs_generator_alone():
    import torch

    with_dropout = mil.TorchMIL("DSMIL", {"nonlinear_v": True, "dropout": 0.5}, max_epochs=4)
    learners = [clone(each).set_params(random_state=seed) for seed in (0, 1) for each in (with_dropout, mil.ABMIL())]

    def scores(learner):
        return learner.fit(BAGS, LABELS).decision_function(NEW)

    state = torch.get_rng_state()
    in_turn = [scores(learner) for learner in learners]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(scores, learners)), in_turn)
    assert not np.allclose(in_turn[0], in_turn[2])
    assert torch.equal(torch.get_rng_state(), state)


@needs_deep
@pytest.mark.parametrize("name", OTHER_MODELS)
def test_the_adapter_takes_torchmils_other_models(name):
    model = mil.TorchMIL(name, OTHER_MODELS[name], max_epochs=2).fit(BAGS[:16], LABELS[:16])
    scores = model.decision_function(NEW[:3])
    assert len(set(scores)) == 3
    copy = model if name == "SETMIL" else pickle.loads(pickle.dumps(model))  # torchmil's holds a local function
    np.testing.assert_array_equal(copy.decision_function([bag[::-1] for bag in NEW[:3]]), scores)
    assert [len(each) for each in model.score_instances(NEW[:3])] == [len(bag) for bag in NEW[:3]]


@needs_deep
def test_a_layer_given_as_an_argument_is_not_trained_in_place():
    import torch
    from torchmil.models import ABMIL

    layer = torch.nn.Linear(5, 4)
    before = layer.weight.clone()
    model = mil.TorchMIL(ABMIL, {"feat_ext": layer}, max_epochs=1).fit(BAGS, LABELS)
    assert torch.equal(layer.weight, before)
    assert not torch.equal(model.network_.feat_ext.weight, before)


@needs_deep
@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (mil.TorchMIL("ABMILL"), "no model 'ABMILL'"),
        (mil.TorchMIL(None), "model must be"),
        (mil.TransMIL(30), "multiple of 4"),
        (mil.DSMIL(0), "hidden must be"),
        (mil.ABMIL(batch_size=0.5), "batch_size must be"),
        (mil.ABMIL(weight_decay=-1), "weight_decay must be"),
        (mil.ABMIL(random_state=None), "random_state must be"),
        (mil.ABMIL(scale="no"), "scale must be"),
    ],
    ids=str,
)
def test_bad_settings_are_named(learner, message):
    with pytest.raises(InputError, match=message):
        learner.fit(BAGS, LABELS)
