from itertools import combinations

import numpy as np
import pytest

from scca.preparation.protected_regression import build_protected_solver


def build_solver(*terms):
    design = np.column_stack([np.ones(len(terms[0])), *terms])
    penalties = np.minimum(np.arange(design.shape[1]), 1.0)
    return design, *build_protected_solver(design, penalties)


def measure_exposure(solver):
    """Return four rows' largest fraction of any combination of coefficients, by brute force."""
    _, lengths, axes = np.linalg.svd(solver, full_matrices=False)
    basis = axes[lengths > 1e-9].T
    subsets = basis[list(combinations(range(len(basis)), 4))]
    return np.linalg.eigvalsh(subsets @ subsets.mT).max()


def test_solver_is_least_squares_without_small_cells():
    rng = np.random.default_rng(0)
    design, solver, is_in_cell = build_solver(np.arange(30) < 5, rng.uniform(size=30))
    assert not is_in_cell.any()
    np.testing.assert_allclose(solver, np.linalg.pinv(design), atol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_no_combination_of_coefficients_rests_on_four_rows(seed):
    rng = np.random.default_rng(seed)
    site, sex, age = rng.choice(3, 22, p=[0.15, 0.35, 0.5]), rng.random(22) < 0.4, rng.random(22)
    sites = np.eye(3)[site][:, 1:]
    design, solver, _ = build_solver(sites, sex, age, sites * sex[:, None])
    assert measure_exposure(np.linalg.pinv(design)) > 1 - 1e-9
    assert measure_exposure(solver) < 1 - 1e-6


@pytest.mark.parametrize("cell_size", [1, 2, 4])
def test_rows_in_which_two_terms_differ_are_a_cell_and_other_rows_keep_their_fit(cell_size):
    rng, rows = np.random.default_rng(1), np.arange(40)
    design, solver, is_in_cell = build_solver(rows < 20, rows < 20 + cell_size, rng.random(40))
    assert list(rows[is_in_cell]) == list(range(20, 20 + cell_size))
    values = rng.standard_normal(40)
    expected = design @ np.linalg.lstsq(design, values)[0]
    np.testing.assert_allclose((design @ solver @ values)[~is_in_cell], expected[~is_in_cell])
    np.testing.assert_allclose(solver @ is_in_cell, 0, atol=1e-12)


def test_outlying_number_is_fitted_with_the_mean_response():
    rng = np.random.default_rng(2)
    design, solver, _ = build_solver(np.append(rng.random(39), 30))
    values = rng.standard_normal(40)
    expected = np.linalg.lstsq(design, np.append(values[:-1], values[:-1].mean()))[0]
    np.testing.assert_allclose(solver @ values, expected)
