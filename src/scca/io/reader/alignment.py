"""Put a new table's columns in a model's order."""

import numpy as np

from scca.arrays import Indices, Matrix, column_blocks, safe_ratio
from scca.arrays.stored import Stored
from scca.data.copies import compared_features
from scca.data.names import key, positions
from scca.data.table import Table
from scca.io.reader.table import RawTable
from scca.messages.errors import InputError, counted
from scca.messages.notes import Note
from scca.model.model import TableModel


def aligned(
    fitted: TableModel, raw: RawTable, rows: Indices, allow_missing: bool
) -> tuple[Table, list[Note]]:
    """Some rows, with the model's features by name and NaN in those that the table lacks."""
    exact, loose = {name: k for k, name in enumerate(raw.features)}, positions(raw.features)
    # A name that the model itself spells in two cases must match exactly.
    taken = {exact[name] for name in fitted.features if name in exact}
    loose = {name: k for name, k in loose.items() if k not in taken}
    found = np.array([exact.get(name, loose.get(key(name), -1)) for name in fitted.features])
    kept = np.isin(np.arange(len(found)), fitted.recipe.kept)
    table = Table.of(raw.name, fitted.features, raw.values(rows, np.where(kept, found, -1)))
    absent = fitted.needed[:0]
    if table.summary.gaps.max(initial=0) > (~kept).sum():
        blocks = (fitted.needed[some] for some in column_blocks((len(rows), len(fitted.needed))))
        absent = np.concatenate(
            [some[np.isnan(table.values[:, some]).all(axis=0)] for some in blocks]
        )
    if not len(absent):
        return table, []
    names, weights = [fitted.features[k] for k in absent], np.abs(fitted.weights)
    shares = safe_ratio(weights[absent].sum(axis=0), weights.sum(axis=0))
    text = f"{raw.name} lacks {counted(len(names), 'feature')} that the model needs"
    if (found[absent] >= 0).any():
        text += " (an empty column counts as absent)"
    if len(shares):
        text += f", with {', '.join(map('{:.1%}'.format, shares))} of each pair's absolute weight"
    if fitted.predicting is not None and len(fitted.predicting):
        count = np.isin(fitted.positions[fitted.predicting], absent).sum()
        text += f"; the predictor loses {count:,} of its {len(fitted.predicting):,}"
    note = Note("left out", text, names)
    # A lone sample's empty cell is a gap, as it would be among others.
    gaps = len(rows) == 1 and (found[absent] >= 0).all()
    if not (allow_missing or gaps):
        raise InputError(f"{note} Add them, or allow missing features.")
    return table, [note]


def some_features(raw: RawTable, rows: Indices) -> Matrix:
    """Enough to find copies by. A typo in a feature that the model does not need is no error."""
    columns = raw.columns[compared_features((len(rows), len(raw.columns)))]
    return Stored.of(raw.grid.values).take(np.append(raw.rows, -1)[rows], columns)[:, :]
