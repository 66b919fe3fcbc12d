"""An epoch of ABMIL, against torchmil's own trainer with one bag a step."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.timing import Line, seconds
from hda_mil.mil import ABMIL
from hda_mil.mil.bags import Array
from hda_mil.system.deep import best_device, one_torch_thread

_EPOCHS = 10
_BAGS = 150
_FEATURES = 768


def epochs(shared: Path, scratch: Path) -> Iterator[Line]:
    """Both train the same network on four fifths of the bags and validate on the rest, with one thread.

    Our clock covers the whole `fit`, with its checks and scaling. Theirs covers the epochs alone.
    """
    if not find_spec("torchmil"):
        return
    random = np.random.default_rng(0)
    labels = np.arange(_BAGS) % 2
    for name, sizes in (("10", np.full(_BAGS, 10)), ("1 to 40", random.integers(1, 41, _BAGS))):
        bags = [random.standard_normal((size, _FEATURES), np.float32) for size in sizes]
        learner = ABMIL(max_epochs=_EPOCHS, patience=_EPOCHS)
        with one_torch_thread():
            ours = seconds(partial(learner.fit, bags, labels), 3)
            theirs = _by_torchmil(learner, bags, labels)
        work = f"an epoch of ABMIL, {_BAGS} bags of {name}"
        yield Line(work, "torchmil's trainer, one bag a step", ours / _EPOCHS, theirs / _EPOCHS, 1 / 5)


def _by_torchmil(learner: ABMIL, bags: list[Array], labels: Array) -> float:
    import torch
    from torchmil.data import collate_fn
    from torchmil.utils import Trainer

    items = [{"X": torch.tensor(bag), "Y": torch.tensor(label)} for bag, label in zip(bags, labels, strict=True)]
    held_out = len(items) // 5
    training, validation = (
        torch.utils.data.DataLoader(part, batch_size=1, shuffle=True, collate_fn=collate_fn)
        for part in (items[held_out:], items[:held_out])
    )
    network = learner._build(_FEATURES)
    optimiser = torch.optim.AdamW(network.parameters())
    trainer = Trainer(network, optimiser, device=best_device(), disable_pbar=True, verbose=False)
    return seconds(partial(trainer.train, _EPOCHS, training, validation), 2)
