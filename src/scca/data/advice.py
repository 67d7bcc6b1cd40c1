"""Point out what only the user can judge."""

import re
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from scca.arrays import (
    Indices,
    Mask,
    Matrix,
    Vector,
    column_blocks,
    correlations,
    ranks,
    safe_ratio,
)
from scca.arrays.stored import Values, spaced
from scca.data.dataset import Dataset
from scca.data.metadata import Column
from scca.data.names import key, positions, title
from scca.data.table import Table
from scca.messages.notes import Note

_SUBJECT_WORDS = re.compile("subject|patient|donor|participant|individual|family|animal|(^|_)id$")
PROBED_ROWS, SAME_ORDER = 200, 0.97
PROBED_SAMPLES, PROBED_FEATURES, FEWEST_GAPS = 2000, 2000, 5


def advice(data: Dataset, grouped: bool, named: bool = True) -> Iterator[Note]:
    """Things that would make a finding an artefact, if they mean what they seem to.

    Arrays are not `named`: their ids and feature names are only positions.
    """
    n = len(data.samples)
    if named and any(data.samples == [str(k + start) for k in range(n)] for start in (0, 1)):
        yield Note(
            "check",
            "The sample ids are only row numbers, so the match is right only if both files list "
            "their samples in the same order",
        )
    if not grouped and (subjects := [c.name for c in data.columns if _names_subjects(c)]):
        text = 'If this column of the sample sheet is a subject id, set it as "group"'
        yield Note("check", text, subjects)
    for first, second in combinations(data.tables, 2):
        yield from _shared_artefacts(data, first, second, named)


def _shared_artefacts(data: Dataset, first: Table, second: Table, named: bool) -> Iterator[Note]:
    rows = np.flatnonzero(first.present & second.present)
    if len(rows) < 2:
        return
    both = "both tables" if len(data.tables) == 2 else f"both {first.name} and {second.name}"
    first, second = first.take(rows), second.take(rows)
    if shared := _in_both_tables(first, second, named):
        text = f'A feature that stands in {both} correlates with itself; "exclude" it if so'
        yield Note("check", text, shared)
    if (coinciding := _coinciding_gaps(first, second)).any():
        text = f"Zeros or gaps coincide in {both}, as they do in failed or shallow samples"
        yield Note("check", text, [data.samples[k] for k in rows[coinciding]])
    for table, other in ((first, second), (second, first)):
        if table.summary.gaps.any() and len(
            tracking := _gaps_that_track(table.values, other.values)
        ):
            text = (
                f"Gaps in {title(table.name)} track {title(other.name)}, as values below detection "
                f'do. If they are such values, set "{table.name}_impute" to floor'
            )
            yield Note("check", text, [table.features[k] for k in tracking])


def _coinciding_gaps(*tables: Table) -> Mask:
    shares = [(t.summary.zeros + t.summary.gaps) / len(t.features) for t in tables]
    standing_out = np.logical_and.reduce([_stands_out(share) for share in shares])
    together = correlations(*(share[:, None] for share in shares)).item()
    if standing_out.any() or together <= max(0.5, 4 / np.sqrt(len(standing_out))):
        return standing_out
    return np.logical_and.reduce([share > np.quantile(share, 0.75) for share in shares])


def _gaps_that_track(table: Values, other: Values) -> Indices:
    """Features whose being missing correlates with some feature of `other`, past any chance."""
    n = min(len(table), PROBED_SAMPLES)
    counts = np.concatenate(
        [np.isnan(table[:n, some]).sum(axis=0) for some in column_blocks((n, table.shape[1]))]
    )
    gappy = np.flatnonzero(np.minimum(counts, n - counts) >= FEWEST_GAPS)[:PROBED_FEATURES]
    if not len(gappy):
        return gappy
    gaps, values = np.isnan(table[:n, gappy]), other[:n, spaced(other.shape[1], PROBED_FEATURES)]
    # Ranks keep one large value from deciding; the other table's own gaps sit in the middle.
    missing = np.isnan(values)
    ranked = np.where(missing, (1 + (~missing).sum(axis=0)) / 2, ranks(values))
    a, b = (safe_ratio(t - t.mean(axis=0), t.std(axis=0)) for t in (gaps, ranked))
    strengths = np.abs(a.T @ b) / np.sqrt(n)
    return gappy[strengths.max(axis=1) > -ndtri(0.005 / strengths.size)]


def _names_subjects(column: Column) -> bool:
    """Values that repeat, under a telling name or in many small sets."""
    labels = [label for label in column.labels if label]
    levels = len(set(labels))
    if not 3 <= levels < len(labels):
        return False
    many_small_sets = levels >= 8 and 1.5 <= len(labels) / levels <= 10 and column.numbers is None
    return many_small_sets or bool(_SUBJECT_WORDS.search(key(column.name)))


def _in_both_tables(first: Table, second: Table, named: bool) -> list[str]:
    """Features of the first table with the values of one of the second's, or with its name and
    nearly its order. A gene and its protein share only the name.
    """
    names, prints = positions(second.features if named else []), _fingerprints(first.values)
    same = np.isin(prints, _fingerprints(second.values)) & (prints > 0)
    namesakes = np.array([names.get(key(f), -1) for f in first.features] if names else [], int)
    own = np.flatnonzero(namesakes >= 0)[:PROBED_FEATURES]
    values = (t.values[:PROBED_ROWS, k] for t, k in ((first, own), (second, namesakes[own])))
    same[own] |= correlations(*map(ranks, values)) > SAME_ORDER
    return [first.features[k] for k in np.flatnonzero(same)]


def _fingerprints(table: Values) -> Vector:
    """A number that two columns share if they agree up to scale and offset; 0 if chance could."""
    blocks = column_blocks((PROBED_ROWS, table.shape[1]))
    return np.concatenate([_fingerprint(table[:PROBED_ROWS, some]) for some in blocks])


def _fingerprint(values: Matrix) -> Vector:
    values = np.where(np.isnan(values), 0, values)
    varied = np.count_nonzero(np.diff(values, axis=0), axis=0) > len(values) // 4 + 3
    values = values - values.mean(axis=0)
    probe = np.random.default_rng(0).standard_normal(len(values))
    return varied * np.abs(safe_ratio(probe @ values, np.linalg.norm(values, axis=0))).round(12)


def _stands_out(shares: Vector) -> Mask:
    middle = np.median(shares)
    return shares > middle + max(0.1, 6 * np.median(np.abs(shares - middle)))
