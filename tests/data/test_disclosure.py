import numpy as np
import pytest
from scipy import stats

from scca.data.disclosure import (
    compute_lower_bounds,
    compute_positive_bounds,
    count_non_modal,
    interpolate_quantiles,
)


@pytest.mark.parametrize("compute_bounds", [compute_lower_bounds, compute_positive_bounds])
def test_bound_is_just_below_the_minimum_and_equals_a_frequent_one(compute_bounds):
    values = np.random.default_rng(0).uniform(1, 2, (100, 50))
    values[:30:2], values[50:55, 0] = np.nan, 0.7
    margins = np.nanmin(values, axis=0) - compute_bounds(values)
    assert margins[0] == 0
    assert (margins[1:] > 1e-6).all() and (margins < 0.1).all()


def test_count_non_modal_ignores_gaps():
    values = np.array([[0, 0, 0, 2, 7], [1, 2, 3, 4, 5], [np.nan, np.nan, np.nan, 3, 3]]).T
    assert list(count_non_modal(values)) == [2, 4, 0]


@pytest.mark.parametrize("row_count", [9, 30, 200, 1000])
def test_quantiles_are_sorted_near_the_true_ones_and_equal_no_value(row_count):
    values = np.random.default_rng(1).standard_normal((row_count, 20))
    values[: row_count // 3, 0] = np.nan
    quantiles = interpolate_quantiles(values, 32)
    assert (np.diff(quantiles, axis=0) >= 0).all()
    assert np.nanmin(np.abs(quantiles[:, None] - values)) > 1e-9
    errors = stats.norm.cdf(quantiles) - (np.arange(32)[:, None] + 0.5) / 32
    assert np.abs(errors).mean() < 1 / np.sqrt(row_count)


def test_quantiles_do_not_reveal_a_value_among_zeros():
    values = np.append(np.zeros(24), np.arange(1.0, 17))[:, None]
    changed = np.where(values == 1, 1.5, values)
    np.testing.assert_allclose(*(interpolate_quantiles(v, 32) for v in (values, changed)))
