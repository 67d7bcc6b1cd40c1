"""A sample's score does not depend on its company, and groups mean what they do in a fit."""

import numpy as np
import pandas as pd
import pytest
from support import counts, named, planted

import scca

X, Y = named(planted(n=160))
NEW_X, NEW_Y = X[100:], Y[100:]
SUBJECTS = pd.Series([f"p{k // 3}" for k in range(60)], NEW_X.index)


@pytest.fixture(scope="module")
def fitted():
    return scca.SparseCCA(1).fit(X[:100], Y[:100])


@pytest.fixture
def apply(fitted, tmp_path):
    def apply(x, y, subjects=None):
        paths = [tmp_path / name for name in ("model.h5", "x.csv", "y.csv", "samples.csv")]
        fitted.save(paths[0])
        x.to_csv(paths[1])
        y.to_csv(paths[2])
        if subjects is None:
            return scca.apply(*paths[:3])
        subjects.rename("subject").rename_axis("id").to_csv(paths[3])
        return scca.apply(*paths[:3], samples=paths[3], group="subject")

    return apply


@pytest.mark.parametrize("transform", ["none", "rank"])
def test_an_outlier_scores_alone_as_in_a_batch(transform):
    model = scca.SparseCCA(1, x_transform=transform).fit(X[:100], Y[:100])
    batch = NEW_X.copy()
    batch.iloc[0] += 40
    with pytest.warns(UserWarning, match="outlier"):
        alone = model.transform(batch[:1])
    for size in (2, 3, 60):
        np.testing.assert_allclose(model.transform(batch[:size])[:1], alone)
        with pytest.raises(scca.InputError, match="different scale"):
            model.transform(NEW_X[:size] + 40)


def test_a_fractional_count_does_not_refuse_its_batch():
    x, y = counts(0)
    model = scca.SparseCCA(1, x_transform="logcpm").fit(x, y)
    expected = model.transform(x)
    x[0, 0] += 0.5
    np.testing.assert_allclose(model.transform(x)[1:], expected[1:])


def test_an_empty_column_is_absent_but_a_lone_gap_is_a_gap(fitted):
    needed = X.columns[fitted.x_weights_.any(axis=1)][0]
    empty = NEW_X.assign(**{needed: np.nan})
    with pytest.raises(scca.InputError, match=f'"{needed}"'):
        fitted.transform(empty)
    with pytest.warns(UserWarning, match="absolute weight"):
        alone = fitted.transform(empty[:1])
    np.testing.assert_allclose(alone, fitted.transform(pd.concat([empty[:1], NEW_X[1:]]))[:1])


def test_group_labels_match_whatever_their_case_and_spacing(apply):
    spelt = SUBJECTS.copy()
    spelt[::3], spelt[1::3] = spelt[::3].str.upper(), spelt[1::3] + " "
    pd.testing.assert_frame_equal(
        apply(NEW_X, NEW_Y, spelt).pairs, apply(NEW_X, NEW_Y, SUBJECTS).pairs
    )


def test_samples_without_a_group_are_scored_but_not_tested(apply):
    found = apply(NEW_X, NEW_Y, SUBJECTS.mask(np.arange(60) < 12))
    pd.testing.assert_frame_equal(found.pairs, apply(NEW_X[12:], NEW_Y[12:], SUBJECTS).pairs)
    assert found.scores.notna().all(axis=None) and len(found.scores) == 60
    assert any('no "subject"' in note.text and len(note.names) == 12 for note in found.notes)


def test_near_copies_are_one_group(apply):
    x, y = (t.iloc[np.arange(60) // 3].set_axis(t.index) + 1e-3 * t for t in (NEW_X, NEW_Y))
    pd.testing.assert_frame_equal(apply(x, y).pairs, apply(x, y, SUBJECTS).pairs)
