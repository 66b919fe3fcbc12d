"""Multiple-instance learners as scikit-learn estimators. Bags are a list of (instances × features) arrays."""

from hda_mil.mil.auto import AutoMIL
from hda_mil.mil.baselines import SetKernelSVM, SingleInstanceSVM, SupervisedSVM
from hda_mil.mil.embeddings import MILES, MInD
from hda_mil.mil.gamma import GammaRule
from hda_mil.mil.margin import BagMarginSVM, InstanceMarginSVM
from hda_mil.mil.toy import two_gaussians
from hda_mil.mil.wrappers import PerInstance, TunedThreshold

__all__ = [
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
    "TunedThreshold",
    "two_gaussians",
]
