"""Multiple-instance learners as scikit-learn estimators. Bags are a list of (instances × features) arrays."""

from hda_mil.mil.gamma import GammaRule
from hda_mil.mil.margin import BagMarginSVM, InstanceMarginSVM

__all__ = ["BagMarginSVM", "GammaRule", "InstanceMarginSVM"]
