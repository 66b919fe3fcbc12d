"""Multiple-instance learners as scikit-learn estimators. Bags are a list of (instances × features) arrays."""

from hda_mil.mil.auto.learner import AutoMIL
from hda_mil.mil.instances import predict_instances, score_instances, witnesses
from hda_mil.mil.learners.baselines import SetKernelSVM, SingleInstanceSVM
from hda_mil.mil.learners.embeddings import MILES, MInD
from hda_mil.mil.learners.gamma import GammaRule
from hda_mil.mil.learners.margin import BagMarginSVM, InstanceMarginSVM
from hda_mil.mil.learners.supervised import SupervisedSVM
from hda_mil.mil.learners.wrappers import PerInstance, TunedThreshold
from hda_mil.mil.neural.adapter import TorchMIL
from hda_mil.mil.neural.learners import ABMIL, CLAM, DSMIL, TransMIL
from hda_mil.mil.toy import two_gaussians

__all__ = [
    "ABMIL",
    "CLAM",
    "DSMIL",
    "MILES",
    "AutoMIL",
    "BagMarginSVM",
    "GammaRule",
    "InstanceMarginSVM",
    "MInD",
    "PerInstance",
    "SetKernelSVM",
    "SingleInstanceSVM",
    "SupervisedSVM",
    "TorchMIL",
    "TransMIL",
    "TunedThreshold",
    "predict_instances",
    "score_instances",
    "two_gaussians",
    "witnesses",
]
