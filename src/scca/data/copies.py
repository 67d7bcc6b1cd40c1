"""Find rows that were entered twice, so that no copy is held out from its twin."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

from scca.arrays import Indices, Matrix, Vector, column_dots, safe_ratio
from scca.arrays.stored import Values, spaced
from scca.data.groups import renumbered
from scca.data.metadata import Column
from scca.messages.notes import Note

# The features compared: fewer where rows are many, but never too few to tell two rows apart.
FEATURES_COMPARED, CELLS_COMPARED, FEWEST_COMPARED = 2000, 2_000_000, 100
# So many rows are all compared with each other; more are first cut into blocks of similar ones.
ALL_AT_ONCE, BLOCK = 2048, 256
# Enough cuts for the most samples that a table may have.
DEEPEST = 16
NEIGHBOUR = 8
# The largest squared distance of two copies, as a fraction of that to the NEIGHBOUR-th nearest row.
MAX_DISTANCE_RATIO = 0.25
# A squared distance that `_squared_distances` cannot tell from 0.
TIE_DISTANCE = 1e-4
# To be copies by one table alone, two rows must differ from their neighbours in this many features.
MIN_DIFFERING_FEATURES = 5
# The fraction of those in which they must be closer to each other: for any pair, and in a table in
# which at least MIN_REPLICATE_FRACTION of the rows reach the lower one, as noisy replicates do.
MIN_CLOSER_FRACTION, MIN_REPLICATE_CLOSER_FRACTION, MIN_REPLICATE_FRACTION = 0.9, 0.7, 0.15
# The expected number of pairs that one table links by chance, and the rows that estimate it.
CHANCE_PAIR_COUNT, REFERENCE_ROW_COUNT = 0.01, 64
# A table with fewer distinct rows encodes classes, such as the nutrients of a few diets.
MIN_DISTINCT_ROWS = 10
# The quantile of a table's distances up to which two rows with the same outcome are close, and the
# probability of being that close above which a discrete table identifies no sample.
CLOSE_QUANTILE, MAX_CLOSE_PROBABILITY = 0.05, 0.2
# The z-score from which the copies in one table count as similar in another, or in the outcome.
MIN_SIMILARITY_Z = 2.5


def independent_groups(
    tables: Sequence[Values],
    declared: Column | None,
    samples: list[str],
    outcome_values: Vector | None = None,
    has_classes: bool = False,
) -> tuple[Indices, list[Note]]:
    """Each row's group: the declared one, merged with those of its near-copies.

    A table that is too narrow or too discrete to identify a row needs a second one, or a tie in
    `outcome_values`. Ties are no evidence if `has_classes`, which makes those values class codes.
    """
    declared_groups = declared.codes if declared else np.arange(len(samples))
    blocks = [table[:, compared_features(table.shape)] for table in tables]
    narrow_blocks = [block for block in blocks if block.shape[1] < MIN_DIFFERING_FEATURES]
    joined_blocks = map(np.hstack, combinations(narrow_blocks, 2))
    pairs = [find_copy_pairs(block) for block in joined_blocks]
    if outcome_values is not None and not has_classes:
        pairs += [find_outcome_tie_pairs(block, outcome_values) for block in blocks]
    groups = link_copies(blocks, declared_groups) if len(blocks) > 1 else declared_groups
    groups = _merge_single_table_copies(blocks, outcome_values, _merge_groups(groups, pairs))
    is_merged = np.bincount(groups)[groups] > np.bincount(declared_groups)[declared_groups]
    merged = [samples[k] for k in np.flatnonzero(is_merged)]
    text = "Samples that are near-copies of another in one table or more were kept in the same fold"
    return groups, [Note("done", text, merged)] if merged else []


def _merge_single_table_copies(
    blocks: Sequence[Matrix], outcome_values: Vector | None, groups: Indices
) -> Indices:
    """Merge the `groups` whose rows are copies in one of `blocks`, if those copies can leak.

    A model can memorise a row, but that predicts its copy only if the two samples are also similar
    in another table or in the outcome. Other copies, such as imputed rows, would chain unrelated
    groups. As a weak similarity can go undetected, they still join ungrouped rows in small groups.
    """
    outcome_blocks = [] if outcome_values is None else [outcome_values[:, None]]
    leaking_pairs, other_pairs = [], []
    for index, block in enumerate(blocks):
        pairs = find_copy_pairs(block)
        pairs = pairs[:, groups[pairs[0]] != groups[pairs[1]]]
        # One pair for each distinct row, so that a row which many samples share counts once.
        copy_sets = _merge_groups(np.arange(len(groups)), [pairs])
        distinct_pairs = pairs[:, np.unique(copy_sets[pairs[0]], return_index=True)[1]]
        others = (*blocks[:index], *blocks[index + 1 :], *outcome_blocks)
        if pairs.size and any(_are_pairs_similar(other, distinct_pairs) for other in others):
            leaking_pairs.append(pairs)
        else:
            other_pairs.append(pairs)
    groups = _merge_groups(groups, leaking_pairs)
    is_ungrouped = np.bincount(groups)[groups] == 1
    other_pairs = [pairs[:, is_ungrouped[pairs].all(axis=0)] for pairs in other_pairs]
    merged = _merge_groups(groups, other_pairs)
    is_small = np.bincount(merged)[merged] <= NEIGHBOUR
    return _merge_groups(groups, [pairs[:, is_small[pairs[0]]] for pairs in other_pairs])


def _are_pairs_similar(values: Matrix, pairs: Indices) -> bool:
    """Test whether the rows of `pairs` are closer to each other in `values` than to other rows."""
    has_values = np.isnan(values).sum(axis=1) < values.shape[1]
    if not (pairs := pairs[:, has_values[pairs].all(axis=0)]).size:
        return False
    sketch, observed_rows = _sketch(values), np.flatnonzero(has_values)
    first = sketch[pairs[0]]
    pair_distances = np.square(sketch[pairs[1]] - first).sum(axis=1)
    signs = [
        np.sign(np.square(reference - first).sum(axis=1) - pair_distances)
        for reference in sketch[observed_rows[spaced(len(observed_rows), REFERENCE_ROW_COUNT)]]
    ]
    # By chance, a pair's mean sign is uniform on [-1, 1], with variance 1/3.
    return bool(np.mean(signs) * np.sqrt(3 * len(first)) > MIN_SIMILARITY_Z)


def link_copies(tables: Sequence[Values], groups: Indices) -> Indices:
    """Merge the groups of rows that are near-copies in every table, and number them by first row.

    Two rows are near-copies when, in each table, they are far closer than either is to its eighth
    nearest row. In few dimensions chance does that too, so the bar falls with the effective number.
    """
    n, tables = len(groups), [_sketch(table) for table in tables]
    links = []
    rng = np.random.default_rng(0)
    coordinates = sum(table @ rng.standard_normal((table.shape[1], DEEPEST)) for table in tables)
    for rows in _blocks(np.asarray(coordinates), np.arange(n)):
        grams = [block @ block.T for block in (table[rows] for table in tables)]
        bar = _compute_max_distance_ratio(grams, n)
        distances = [_squared_distances(gram) for gram in grams]
        joint, kth = reduce(np.add, distances), min(NEIGHBOUR, len(rows) // 2)
        reach = np.partition(joint, kth, axis=1)[:, kth] / len(tables)
        close = reduce(np.maximum, distances) < bar * np.minimum.outer(reach, reach)
        links.append(rows[np.argwhere(close).T])
    return _merge_groups(groups, links)


def find_copy_pairs(values: Matrix) -> Indices:
    """Return the pairs of rows that are near-copies in one table, of shape (2, pair_count).

    Rows of a discrete or sparse table also tie by chance, so each close pair is then verified.
    """
    # Rows without values, or at one floor or ceiling throughout, are equal without being copies.
    is_compared = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    rng, no_pairs = np.random.default_rng(0), np.empty((2, 0), np.int64)
    if len(values) > ALL_AT_ONCE:  # Exact copies only, which one projection finds quickly.
        projections = np.nan_to_num(values) @ rng.standard_normal(values.shape[1])
        hashes = renumbered(projections.astype(np.float32))
        is_compared &= np.bincount(hashes)[hashes] > 1
    if len(compared_rows := np.flatnonzero(is_compared)) < MIN_DISTINCT_ROWS:
        return no_pairs
    sketch = _sketch(values[compared_rows])
    coordinates = sketch @ rng.standard_normal((sketch.shape[1], DEEPEST))
    candidates = [
        compared_rows[rows[_find_close_pairs(sketch[rows], len(values))]]
        for rows in _blocks(coordinates, np.arange(len(sketch)))
    ]
    fractions = np.concatenate([_compute_closer_fractions(values, *rows) for rows in candidates])
    pairs = np.hstack(candidates)[:2]
    is_copy = fractions >= MIN_REPLICATE_CLOSER_FRACTION
    if len(np.unique(pairs[:, is_copy])) < MIN_REPLICATE_FRACTION * len(values):
        is_copy = fractions >= MIN_CLOSER_FRACTION
    distinct_count = _merge_groups(np.arange(len(values)), [pairs[:, is_copy]]).max() + 1
    return pairs[:, is_copy] if distinct_count >= MIN_DISTINCT_ROWS else no_pairs


def find_outcome_tie_pairs(values: Matrix, outcome_values: Vector) -> Indices:
    """Return the pairs of rows that are close in a table and equal in a numeric outcome.

    They count only if they are most of the outcome's rare ties, and chance cannot give that many.
    """
    _, codes, counts = np.unique(
        outcome_values, return_inverse=True, return_counts=True, equal_nan=False
    )
    rows = np.flatnonzero((counts[codes] > 1) & (counts[codes] <= NEIGHBOUR))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    pairs = np.array([rows[:-1], rows[1:]])[:, np.diff(codes[rows]) == 0]
    has_values = np.isnan(values).sum(axis=1) < values.shape[1]
    if not (pairs := pairs[:, has_values[pairs].all(axis=0)]).size:
        return pairs
    sketch, observed_rows = _sketch(values), np.flatnonzero(has_values)
    references = sketch[observed_rows[spaced(len(observed_rows), REFERENCE_ROW_COUNT)]]
    distances = _squared_distances(references @ references.T)[np.triu_indices(len(references), 1)]
    limit = np.quantile(distances, CLOSE_QUANTILE) + TIE_DISTANCE
    is_close = np.square(sketch[pairs[0]] - sketch[pairs[1]]).sum(axis=1) <= limit
    close_probability = np.mean(distances <= limit)
    chance = bdtrc(is_close.sum() - 1, len(is_close), close_probability)
    is_informative = chance < CHANCE_PAIR_COUNT and close_probability < MAX_CLOSE_PROBABILITY
    return pairs[:, is_close & (is_informative and is_close.mean() > 0.5)]


def _find_close_pairs(block: Matrix, row_count: int) -> Indices:
    """Return rows (first, second, a neighbour of first) for the unusually close pairs of `block`.

    The dimension is that of the differences between neighbours: a dominant factor, which lowers
    the table's own, does not make chance neighbours any closer.
    """
    distances, kth = _squared_distances(block @ block.T), min(NEIGHBOUR, len(block) // 2)
    probes = spaced(len(block), REFERENCE_ROW_COUNT)
    differences = block[probes] - block[np.argpartition(distances[probes], kth, axis=1)[:, kth]]
    max_ratio = _compute_max_distance_ratio([differences @ differences.T], row_count)
    # The mean distance bounds the neighbour's, which is slow to find for every row.
    bounds = np.maximum(max_ratio * distances.mean(axis=1), TIE_DISTANCE)
    candidates = np.flatnonzero(np.count_nonzero(distances < bounds[:, None], axis=1) > 1)
    neighbours = np.argpartition(distances[candidates], kth, axis=1)[:, kth]
    reach = distances[candidates, neighbours]
    limits = np.maximum(max_ratio * reach, TIE_DISTANCE * (reach > TIE_DISTANCE))
    is_close = distances[np.ix_(candidates, candidates)] < np.minimum.outer(limits, limits)
    first, second = np.nonzero(np.triu(is_close, 1))
    return np.array([candidates[first], candidates[second], neighbours[first]])


def _compute_closer_fractions(
    values: Matrix, first: Indices, second: Indices, neighbours: Indices
) -> Vector:
    """For each row in `first`, the fraction of features in which `second` beats `neighbours`.

    One large value that two rows share brings them close, though this fraction is only a half. It
    is 0 for a pair that chance could match so well. Missing values are no evidence either way.
    """
    first_values = values[first]
    pair_gaps = np.abs(values[second] - first_values)
    neighbour_gaps = np.abs(values[neighbours] - first_values)
    closer_counts = (pair_gaps < neighbour_gaps).sum(axis=1)
    differing_counts = closer_counts + (pair_gaps > neighbour_gaps).sum(axis=1)
    is_copy = differing_counts >= min(MIN_DIFFERING_FEATURES, values.shape[1])
    first_values, pair_gaps = first_values[is_copy], pair_gaps[is_copy]
    references = values[spaced(len(values), REFERENCE_ROW_COUNT)]
    far_counts = np.zeros(pair_gaps.shape)
    for reference in references:
        far_counts += np.abs(reference - first_values) > pair_gaps
    log_chances = np.log1p(-far_counts / (len(references) + 1)).sum(axis=1)
    is_copy[is_copy] = log_chances < np.log(CHANCE_PAIR_COUNT / (len(values) ** 2 / 2))
    return safe_ratio(closer_counts * is_copy, differing_counts)


def _compute_max_distance_ratio(grams: Sequence[Matrix], row_count: int) -> float:
    """Return the ratio of squared distances that chance rarely reaches in these tables."""
    dimension = sum(gram.trace() ** 2 / max(np.vdot(gram, gram), 1e-12) for gram in grams)
    return min(MAX_DISTANCE_RATIO, (1e-4 / row_count) ** (2 / max(dimension, 1)))


def _merge_groups(groups: Indices, row_pairs: Sequence[Indices]) -> Indices:
    """Merge the groups that `row_pairs` connect, and number the results by their first rows."""
    row_count = len(groups)
    edges = np.hstack([np.array([np.arange(row_count), row_count + groups]), *row_pairs])
    graph = sparse.coo_array((np.ones(edges.shape[1]), edges), shape=(2 * row_count,) * 2)
    return connected_components(graph, directed=False)[1][:row_count].astype(np.int64)


def compared_features(shape: tuple[int, ...]) -> slice:
    """Those of a table by which copies are found."""
    return spaced(
        shape[1], min(FEATURES_COMPARED, max(CELLS_COMPARED // shape[0], FEWEST_COMPARED))
    )


def _sketch(table: Values) -> Matrix:
    """Evenly spaced features, standardised so that a row's squared length averages 1."""
    values = table[:, compared_features(table.shape)]
    if (missing := np.isnan(values)).any():
        means = np.nansum(values, axis=0) / (~missing).sum(axis=0).clip(1)
        values = np.where(missing, means, values)
    values = values - values.mean(axis=0)
    values *= safe_ratio(1.0, np.sqrt(column_dots(values, values) * values.shape[1] / len(values)))
    return np.ascontiguousarray(values, np.float32)


def _squared_distances(gram: Matrix) -> Matrix:
    # The floor keeps rounding from ranking rows that are all the same.
    lengths = gram.diagonal() + 1e-5
    gram *= -2
    gram += lengths
    gram += lengths[:, None]
    return gram


def _blocks(coordinates: Matrix, rows: Indices, depth: int = 0) -> Iterator[Indices]:
    """Cut many rows into blocks of similar ones, to keep the comparison linear in their number."""
    if len(rows) <= (BLOCK if depth else ALL_AT_ONCE):
        yield rows
        return
    order = rows[np.argsort(coordinates[rows, depth], kind="stable")]
    half, overlap = len(rows) // 2, len(rows) // 50
    yield from _blocks(coordinates, order[: half + overlap], depth + 1)
    yield from _blocks(coordinates, order[half - overlap :], depth + 1)
