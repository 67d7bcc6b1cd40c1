import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import noise

from scca.data.copies import link_copies
from scca.data.groups import centre_within, contrasts, partition


@given(st.lists(st.integers(0, 9), min_size=3, max_size=40).filter(lambda g: len(set(g)) >= 3))
def test_a_partition_keeps_groups_whole_and_parts_even(labels):
    parts = partition(np.array(labels), 3, seed=0)
    assert len(set(zip(labels, parts, strict=True))) == len(set(labels))
    assert np.ptp(np.bincount(parts, minlength=3)) <= np.bincount(labels).max()


@given(st.lists(st.integers(0, 5), min_size=2, max_size=20))
def test_contrasts_keep_the_sums_of_products_within_groups(labels):
    groups, table = np.array(labels), noise(0, len(labels), 3)[0]
    expected = (table - pd.DataFrame(table).groupby(groups).transform("mean")).to_numpy()
    rows, _ = contrasts(centre_within(table, groups), groups)
    assert len(rows) == len(labels) - len(set(labels))
    np.testing.assert_allclose(rows.T @ rows, expected.T @ expected, atol=1e-10)


@pytest.mark.parametrize("n", [60, 5000])
def test_copies_in_both_tables_are_linked(n):
    x, y = noise(0, n, 20)
    x[10:20], y[10:15] = x[:10] + 0.01, y[:5]
    groups = link_copies([x, y], np.arange(n))
    assert list(groups[10:15]) == list(groups[:5])
    assert len(set(groups)) == n - 5


def test_chance_neighbours_in_few_dimensions_are_not_linked():
    assert len(set(link_copies(noise(0, 500, 1), np.arange(500)))) == 500
    assert len(set(link_copies(np.sign(noise(0, 500, 1)), np.arange(500)))) == 500
