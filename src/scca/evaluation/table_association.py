"""Whether two tables are associated with each other, whatever they say of the outcome."""

import numpy as np

from scca.arrays import Matrix
from scca.evaluation.links import joined, link_p_value, links
from scca.evaluation.permutation import compute_permutation_p_value
from scca.evaluation.selection import Selection
from scca.lanes.split import ALL


def compute_association_p_values(selection: Selection) -> Matrix:
    """Test each two tables of an analysis with an outcome. The diagonal is NaN.

    A component's own test also passes if only the outcome is predicted. The outcome can occupy as
    many leading components as it has columns, so those and the next are tested: a number that
    depends on no result.
    """
    data, split, table_count = selection.data, selection.split, len(selection.data.tables)
    p_values = np.full((table_count, table_count), np.nan)
    if not data.outcome or not selection.assessable:
        return p_values
    outcome_column_count = max(len(data.outcome.classes) - 1, 1)
    ranks = range(1, min(outcome_column_count + 1, max(selection.fitted[ALL])) + 1)
    by_value = bool(np.isin(split.whole.apart, split.whole.rows).any())
    for link in links(range(table_count)):
        held_out = joined(link_p_value(selection.held_out(rank), link, by_value) for rank in ranks)
        permuted = compute_permutation_p_value(data, split, link)
        p_values[link] = p_values[link[::-1]] = joined([held_out, permuted])
    return p_values
