"""A fitted estimator from a stored model."""

from pathlib import Path

from scca.api.base import SETTING_OF
from scca.api.estimator import SparseCCA
from scca.api.multi import SparseMCCA
from scca.io.model_file import read_model
from scca.settings.tables import PAIR, Source, TableSettings

_PREPARATION = [name for name in TableSettings.model_fields if name not in Source.model_fields]


def load(path: str | Path) -> SparseCCA | SparseMCCA:
    """A fitted estimator from a model.h5 that `save` or the workflow wrote.

    A model from the workflow has its weights in the order of `model_.tables[NAME].features`.

    Args:
        path: The model.h5.

    Returns:
        A `SparseCCA` for two tables without an outcome, and else a `SparseMCCA`.
    """
    model, stored = read_model(Path(path).expanduser())
    estimator = SparseCCA() if model.is_pair else SparseMCCA()
    roles = dict(zip(PAIR, model.tables, strict=False))
    if not model.is_pair:
        stored["tables"] = {t: {s: stored[f"{t}_{s}"] for s in _PREPARATION} for t in model.tables}
    for argument in estimator.get_params():
        role, _, setting = argument.partition("_")
        name = f"{roles[role]}_{setting}" if role in roles else SETTING_OF.get(argument, argument)
        if name in stored:
            estimator.set_params(**{argument: stored[name]})
    estimator._adopt(model)
    classes = model.predictor.classes if model.predictor else []
    if isinstance(estimator, SparseMCCA) and classes and "class_prior" not in stored:
        # Such a file is from 0.2.0: its prior is uniform, and its columns keep their order.
        estimator.set_params(class_prior="uniform")._set_classes(classes, sort=False)
    return estimator
