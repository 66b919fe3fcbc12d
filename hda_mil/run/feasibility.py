"""Finding out, before any work, whether a drawn run could be finished."""

import numpy as np

from hda_mil.errors import InputError
from hda_mil.evaluation.methods import gather_methods
from hda_mil.evaluation.settings import EvaluationSettings
from hda_mil.features.kinds import feature_kind
from hda_mil.formats.manifest import parse_manifest
from hda_mil.mil.folds import stratified_folds
from hda_mil.recipe import Recipe
from hda_mil.run.drawing import Drawn
from hda_mil.sampling.sets import Role


def check_feature_kind(recipe: Recipe) -> None:
    """Describe one blank window, which needs all that the real ones need: an extra, or a model that loads."""
    side = recipe.bags.window
    kind = feature_kind(recipe.features, side)
    kind.describe([(np.zeros((side, side, 3), np.uint8), np.zeros((1, 2), np.int64))])


def check_methods(settings: EvaluationSettings, drawn: Drawn) -> None:
    """Some method must be able to learn from these bags, and those that have settings need folds to choose them."""
    methods = gather_methods(settings.methods, None)
    if drawn.manifests[0].summary.positive_windows is None:
        methods = [method for method in methods if not method.needs_instance_labels]
    if not methods:
        raise InputError("evaluate.methods needs a label for each window. Choose another method, such as MI-SVM.")
    if all(len(method.candidates(settings.kernels)) == 1 for method in methods):
        return

    training = [which for which in drawn.contents.sets() if which.role is not Role.TESTING]
    for_selection = [which for which in training if which.role is Role.SELECTION]
    contents = {manifest.file: manifest.content for manifest in drawn.manifests}
    for which in for_selection if for_selection and settings.select != "each-rate" else training:
        rows = parse_manifest(contents[which.file(".csv")])
        bags = rows[np.unique(rows["bag_id"], return_index=True)[1]]
        stratified_folds(bags["bag_label"] == 1, bags["group"], settings.folds)
