"""torchmil's models, with the changes that batches and large bags need."""

import inspect
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import torch
from torch.nn import functional
from torchmil import models

from hda_mil.core.settings import suggest
from hda_mil.errors import InputError

_BAG_LOSS_SHARE = 0.7  # CLAM's, as Lu et al. set it


def build(model: Any, arguments: Mapping[str, Any], features: int) -> torch.nn.Module:
    """A new network from a class, a factory, or the name of a class in `torchmil.models`."""
    if isinstance(model, str):
        names = [name for name, value in vars(models).items() if isinstance(value, type)]
        if model not in names:
            raise InputError(f"torchmil has no model {model!r}. {suggest(model, names)}")
        model = getattr(models, model)
    if isinstance(model, torch.nn.Module) or not callable(model):
        raise InputError("model must be a torchmil class, its name, or a function that makes a new network.")
    if model is models.CLAM_SB:
        model = BatchedCLAM
    shape = {"in_shape": (features,)} if "in_shape" in inspect.signature(model).parameters else {}
    return model(**shape | deepcopy(dict(arguments)))  # a copy, since an argument may be a layer that is trained


def embedding(features: int, hidden: int) -> torch.nn.Module:
    """The layer that each instance passes before a model pools the bag."""
    return torch.nn.Sequential(torch.nn.Linear(features, hidden), torch.nn.ReLU())


class BatchedCLAM(models.CLAM_SB):
    """CLAM with its instance loss computed for a whole batch at once.

    In torchmil 1.0.2 that loss counts padding as instances, grows with the batch, and raises an error once a few
    instances are classified with a wide margin.
    """

    def compute_loss(
        self, Y: torch.Tensor, X: torch.Tensor, mask: torch.Tensor
    ) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        scores, attention, embedded = self.forward(X, mask, return_att=True, return_emb=True)
        sizes = mask.sum(dim=1, keepdim=True)
        count = (sizes // 2).clamp(1, self.k_sample)  # so that no instance is both among the most and the least
        ranks = attention.masked_fill(~mask, -torch.inf).argsort(dim=1, descending=True).argsort(dim=1)
        most = ranks < count
        least = mask & ~most & (ranks >= sizes - count)

        # Each class has a classifier. That of the bag's class must accept the most attended instances and reject the
        # least attended. That of the other class must reject the most attended.
        of_negative, of_positive = (classifier(embedded).diff().squeeze(2) for classifier in self.inst_classifiers)
        is_positive = Y[:, None] == 1
        own = torch.where(is_positive, of_positive, of_negative)
        other = torch.where(is_positive, of_negative, of_positive)
        instance_loss = _smooth_hinge(torch.where(most, own, -own), most | least) + _smooth_hinge(-other, most)
        return scores, {
            "bags": _BAG_LOSS_SHARE * self.criterion(scores, Y),
            "instances": (1 - _BAG_LOSS_SHARE) * instance_loss,
        }


def _smooth_hinge(margins: torch.Tensor, counted: torch.Tensor) -> torch.Tensor:
    """The smooth top-1 SVM loss for two classes: its mean over each bag's counted instances, and then over bags."""
    losses = functional.softplus(1 - margins) * counted
    return (losses.sum(dim=1) / counted.sum(dim=1)).mean()


class TransMILWithInstanceScores(models.TransMIL):
    """TransMIL that scores an instance as a bag of its own.

    Its attention sums to 1 in every bag, so it cannot rank the instances of different bags, and torchmil computes it
    as a matrix of instances × instances.
    """

    def predict(self, X: torch.Tensor, return_inst_pred: bool = True) -> Any:
        if not return_inst_pred:
            return self.forward(X)
        bags, size, features = X.shape
        alone = X.reshape(bags * size, 1, features)
        instance_scores = torch.cat([self.forward(part) for part in alone.split(512)])
        return self.forward(X), instance_scores.reshape(bags, size)
