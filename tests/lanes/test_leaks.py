"""Nothing learned from a row is used to score it, and noise does not pass for a finding."""

from dataclasses import replace

import numpy as np
import pytest
from support import counts, noise, planted

from scca import SparseCCA, evaluate
from scca.analysis import Analysis
from scca.data.dataset import Dataset
from scca.methods.registry import METHODS
from scca.settings.analysis import FitSettings

pytestmark = pytest.mark.slow

TRANSFORMS = ["auto", "none", "log", "lognorm", "logcpm", "clr", "rank"]


def first_fold(x, y, confounders, settings):
    selection = Analysis.start(replace(Dataset.of(x=x, y=y), terms=confounders), settings).fit()
    candidate, split = selection.fitted["0"][1][selection.chosen(1, 0)], selection.split
    weights = [part for w in candidate.weights for part in (w.features, w.values)]
    return split.folds == 0, [*weights, split.lanes["0"].recipes[0].scale]


@pytest.mark.parametrize(
    ("method", "transform"),
    [*((m, "auto") for m in METHODS), *(("auto", t) for t in TRANSFORMS[1:])],
)
def test_held_out_rows_do_not_change_the_folds_weights(method, transform):
    (x, y), rng = counts(0, n=60, p=12), np.random.default_rng(0)
    x[rng.random(x.shape) < 0.05] = np.nan
    confounders = rng.standard_normal((60, 1))
    settings = FitSettings(
        method=method, rank=1, folds=3, max_features=3, x_transform=transform, y_transform=transform
    )
    held_out, before = first_fold(x, y, confounders, settings)
    if transform == "auto":  # It is chosen from all rows, whatever their order.
        y[held_out] = rng.permutation(y[held_out])
    else:
        for table in (x, y, confounders):
            table[held_out] = rng.lognormal(0, 4, table[held_out].shape).round(1)
    for old, new in zip(before, first_fold(x, y, confounders, settings)[1], strict=True):
        np.testing.assert_array_equal(old, new)


def wide(seed):
    return *noise(seed, 60, 300), None


def shared_depth(seed):
    return *counts(seed), None


def entered_twice(seed):
    jitter = noise(seed + 99, 80, 40)
    return *(
        np.tile(t, (2, 1)) + 0.05 * j for t, j in zip(noise(seed, 40, 40), jitter, strict=True)
    ), None


def confounded_with_gaps(seed):
    rng = np.random.default_rng(seed + 99)
    age, gappy = rng.standard_normal((80, 1)), rng.random((80, 1)) < 0.3
    tables = [table + 3 * age for table in noise(seed, 80, 20)]
    return *(np.where(gappy & (rng.random((80, 20)) < 0.6), np.nan, t) for t in tables), age


def two_failed_samples(seed):
    return *((table + 8) * (np.arange(80) > 1)[:, None] for table in noise(seed, 80, 20)), None


@pytest.mark.parametrize(
    "draw", [wide, shared_depth, entered_twice, confounded_with_gaps, two_failed_samples]
)
def test_artefacts_have_no_held_out_correlation(draw):
    results = [evaluate(SparseCCA(1), *draw(seed), baseline=False) for seed in range(12)]
    assert abs(np.mean([result.heldout_correlation for result in results])) < 0.1
    assert sum(result.finding == "association" for result in results) <= 2
    assert np.mean([result.training_correlation for result in results]) > 0.3


def test_subjects_are_not_a_finding_once_they_are_declared():
    groups = np.arange(96) // 4
    x, y = (a + 1.2 * b[groups] for a, b in zip(noise(0, 96, 30), noise(1, 24, 30), strict=True))
    assert evaluate(SparseCCA(1), x, y).finding == "association"
    assert evaluate(SparseCCA(1), x, y, groups=groups).finding == "no association"


def test_extreme_samples_are_named_and_hide_nothing():
    drawn = planted(n=120, p=60, correlations=(0.85,))
    x, y = (table * np.append([1000, 20], np.ones(118))[:, None] for table in (drawn.x, drawn.y))
    result = evaluate(SparseCCA(), x, y)
    assert result.n_components == 1
    assert result.heldout_correlation[0] > 0.75
    assert [note.names for note in result.notes if "Extreme" in note.text] == [["0", "1"]]
