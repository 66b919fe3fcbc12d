"""Training a network on batches of bags, and scoring bags with it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch

from hda_mil.errors import InputError
from hda_mil.mil.bags import Array, Bags
from hda_mil.mil.folds import Fold
from hda_mil.mil.neural.batches import Padding, balanced_batches, passes
from hda_mil.mil.neural.calling import call, seeded
from hda_mil.system.deep import best_device

_LEAST_PROGRESS = 0.01  # a smaller fall of the held-out loss does not put off the stop


class Schedule(NamedTuple):
    learning_rate: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int
    seed: int
    shuffles_instances: bool = False


class Trainer:
    """Trains a new network. Unless it `is_plain`, it may draw random numbers in any pass, as dropout does."""

    def __init__(
        self,
        build: Callable[[], torch.nn.Module],
        bags: Bags,
        positive: Array,
        schedule: Schedule,
        *,
        padding: Padding,
        is_plain: bool,
    ) -> None:
        self._bags, self._positive, self._schedule = bags, positive, schedule
        self._padding, self._is_plain = padding, is_plain
        self._device = best_device()
        self._random = np.random.default_rng(schedule.seed)
        with seeded(schedule.seed, self._device):
            self.network = build().to(self._device)
            self._optimiser = torch.optim.AdamW(
                self.network.parameters(), schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
            )

    def train(self, fold: Fold) -> list[float]:
        """Leave `network` on the CPU, with the weights of its best epoch. Return each epoch's held-out loss."""
        training, held_out = fold
        losses: list[float] = []
        best_loss, best_weights = np.inf, None
        loss_to_beat, idle_epochs = np.inf, 0
        while len(losses) < self._schedule.max_epochs and idle_epochs < self._schedule.patience:
            self.run_epoch(training)
            loss = self.balanced_loss(held_out)
            losses.append(loss)
            if loss < best_loss:
                best_loss = loss
                best_weights = {name: value.clone() for name, value in self.network.state_dict().items()}
            if loss < loss_to_beat:
                loss_to_beat, idle_epochs = loss - _LEAST_PROGRESS, 0
            else:
                idle_epochs += 1
        if best_weights is None:
            raise InputError("The network's scores were not finite after any epoch. Lower learning_rate.")
        self.network.load_state_dict(best_weights)
        self.network.zero_grad()
        self.network.cpu().eval()
        return losses

    def run_epoch(self, indices: Array) -> None:
        self.network.train()
        shuffler = self._random if self._schedule.shuffles_instances else None
        for batch in balanced_batches(indices, self._positive, self._schedule.batch_size, self._random):
            self._optimiser.zero_grad()
            for members, X, mask in self._passes(batch, shuffler):
                labels = torch.tensor(self._positive[members], dtype=torch.float32, device=self._device)
                with self._own_random_numbers():
                    _, losses = call(self.network.compute_loss, X, mask, Y=labels)
                share = len(members) / len(batch)
                torch.autograd.backward(share * sum(losses.values()))
            self._optimiser.step()

    def balanced_loss(self, indices: Array) -> float:
        """The logistic loss of these bags' scores, in which both classes weigh the same."""
        self.network.eval()
        scores = np.empty(len(self._bags))
        for members, X, mask in self._passes(indices):
            with torch.no_grad(), self._own_random_numbers():
                scores[members] = _as_vector(call(self.network.predict, X, mask, return_inst_pred=False))
        scores, positive = scores[indices], self._positive[indices]
        if not np.isfinite(scores).all():
            return np.inf
        return float(np.logaddexp(0, -scores[positive]).mean() + np.logaddexp(0, scores[~positive]).mean()) / 2

    def _passes(
        self, indices: Array, shuffler: np.random.Generator | None = None
    ) -> Iterator[tuple[Array, torch.Tensor, torch.Tensor]]:
        for members, rows, mask in passes(self._bags, indices, self._padding, shuffler):
            X = torch.tensor(self._bags.X[rows], device=self._device)
            yield members, X, torch.tensor(mask, device=self._device)

    def _own_random_numbers(self) -> AbstractContextManager[None]:
        return nullcontext() if self._is_plain else seeded(int(self._random.integers(2**32)), self._device)


def score(network: torch.nn.Module, bags: Bags, *, is_plain: bool) -> tuple[Array, Array]:
    """The score of each bag and of each instance. A bag passes alone, so no other bag and no padding can affect it."""
    device = best_device()
    if device != "cpu" or not is_plain:
        network = deepcopy(network).to(device)
    of_bags, of_instances = [], []
    for bag in bags:
        X = torch.tensor(bag[None], device=device)
        mask = torch.ones(1, len(bag), dtype=torch.bool, device=device)
        # Some models need gradients for their instance scores, as GTP does.
        with torch.no_grad() if is_plain else seeded(0, device):
            bag_score, instance_scores = call(network.predict, X, mask, return_inst_pred=True)
        of_bags.append(_as_vector(bag_score))
        of_instances.append(_as_vector(instance_scores))
    return np.concatenate(of_bags), np.concatenate(of_instances)


def _as_vector(scores: torch.Tensor) -> Array:
    return scores.detach().cpu().numpy().astype(np.float64).ravel()
