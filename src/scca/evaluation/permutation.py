"""A permutation test of the whole tables, for studies whose folds are too small to learn from."""

import numpy as np

from scca.arrays import Matrix, Vector, safe_ratio
from scca.data.dataset import Dataset
from scca.evaluation.heldout import unit_rows
from scca.evaluation.links import Link
from scca.lanes.split import Split
from scca.solvers.cca import span

# With more independent rows, the held-out test finds a plain signal alone.
MOST_ROWS = 50
FEWEST_ROWS = 8
SHUFFLES = 4999
# In units of a table's mean eigenvalue. The first sees several directions, and the second the top.
RIDGES = (3.0, 100.0)
REWEIGHTINGS = 3


def compute_permutation_p_value(data: Dataset, split: Split, link: Link) -> float:
    """Test two whole tables by permutation; NaN for a series, or for too few or too many units."""
    whole = split.whole
    rows = data.having(link, whole.rows)
    units = split.units[rows]
    unit_count = len(rows) - len(np.unique(units)) if whole.within else len(np.unique(units))
    if split.clock or not FEWEST_ROWS <= unit_count <= MOST_ROWS:
        return np.nan
    tables, covariates = whole.prepared(data, rows)
    covariates = unit_rows(covariates, units, whole.within)
    grams = [
        tables[k]
        .mapped(lambda tile: unit_rows(tile, units, whole.within), unit_count)
        .row_products()
        for k in link
    ]
    if not whole.within:
        covariates = np.column_stack([np.ones(unit_count), covariates])
    return permutation_p_value(grams, covariates)


def permutation_p_value(grams: list[Matrix], covariates: Matrix) -> float:
    """Whether rows that are alike in one table are alike in the other. NaN if they are too few.

    `grams` has the products of each table's rows. Residuals cannot be exchanged, so the rows are
    first brought to one spread and turned into a basis of what the `covariates` leave. The observed
    order counts as a shuffle, so the result is never 0.
    """
    weights = _row_weights(grams, covariates)[:, None]
    explained = span(covariates * weights)
    basis = weights * np.linalg.qr(explained, mode="complete")[0][:, explained.shape[1] :]
    if (n := basis.shape[1]) < FEWEST_ROWS:
        return np.nan
    orders = np.tile(np.arange(n), (1 + SHUFFLES, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    best = np.full(len(orders), -np.inf)
    for ridge in RIDGES:
        first, second = (_cosines(basis.T @ gram @ basis, ridge) for gram in grams)
        rows = (first[orders[:, [i]], orders[:, :i]] @ second[i, :i] for i in range(1, n))
        totals = np.sum(list(rows), axis=0)
        best = np.maximum(best, safe_ratio(totals - totals.mean(), totals.std()))
    return float(np.mean(best >= best[0] - 1e-9))


def _row_weights(grams: list[Matrix], covariates: Matrix) -> Vector:
    """Weights under which the rows' residuals are equally long, as a noisy site's are not."""
    weights = np.ones(len(covariates))
    for _ in range(REWEIGHTINGS):
        explained = span(covariates * weights[:, None])
        residual = np.eye(len(covariates)) - explained @ explained.T
        left, freedom = residual * weights, residual.diagonal().clip(0.05)
        variances = [np.sum((left @ gram) * left, axis=1) / freedom for gram in grams]
        shared = np.sum([safe_ratio(v, v.mean()) for v in variances], axis=0)
        weights /= np.sqrt(shared.clip(0.01))
    return weights


def _cosines(gram: Matrix, ridge: float) -> Matrix:
    values, vectors = np.linalg.eigh(gram)
    hat = (vectors * safe_ratio(values, values + ridge * values.mean())) @ vectors.T
    lengths = np.sqrt(hat.diagonal().clip(0))
    return safe_ratio(hat, np.outer(lengths, lengths))
