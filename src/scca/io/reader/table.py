"""Decide which rows of a grid are samples and which columns are features."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from scca.arrays import Indices, Mask
from scca.arrays.stored import LARGE_CELLS, Stored, Values
from scca.data.names import all_names, key, made_distinct, repeated
from scca.io.reader import known
from scca.io.reader.annotation import among, find_parent_features, other_ids, summaries
from scca.io.reader.grid import Grid
from scca.io.reader.numbers import is_ambiguous
from scca.messages.errors import InputError, counted, quoted
from scca.messages.notes import Note

# With a smaller share of numbers among its filled cells, a row or column is text.
NUMBERS_IN_TEXT = 0.1


@dataclass(frozen=True)
class RawTable:
    """Samples and features, as `rows` and `columns` of a grid."""

    grid: Grid
    rows: Indices
    columns: Indices
    samples: list[str]
    features: list[str]
    notes: list[Note]
    features_in_rows: bool = False
    excluded: Collection[str] = ()

    @property
    def name(self) -> str:
        """The file's name."""
        return self.grid.name

    @property
    def is_large(self) -> bool:
        """Whether its numbers stay where they are."""
        return len(self.rows) * len(self.columns) >= LARGE_CELLS

    def values(self, samples: Indices, features: Indices) -> Values:
        """Some of its numbers; −1 gives an empty row or column. Text among them is an error."""
        rows, columns = np.append(self.rows, -1)[samples], np.append(self.columns, -1)[features]
        at = self.grid.text_at
        typos = np.flatnonzero(np.isin(at[:, 0], rows) & np.isin(at[:, 1], columns))
        if len(typos):
            row, column = at[typos[0]]
            text = self.grid.texts[typos[0]].as_py().strip()
            cure = 'Correct it, declare it as "missing_code", or "exclude" the feature.'
            if is_ambiguous(self.grid.texts)[typos[0]]:
                cure = (
                    "Its comma could mark decimals or thousands. Save it with decimal points, or "
                    'set the table\'s decimal mark, as with "x_decimal".'
                )
                if unicodedata.category(text[-1]) == "No":
                    cure = "Write a power as 1e5, and remove a footnote mark."
                elif not text[-1].isdigit():
                    cure = "If it is negative, save it with a minus sign in front."
            raise InputError(
                f"{self.name}: {quoted([text[:40]])} is not a finite number, at sample "
                f"{quoted([self.grid.rows[row]])}, feature {quoted([self.grid.columns[column]])}"
                f"{f' ({len(typos):,} such cells)' if len(typos) > 1 else ''}. {cure}"
            )
        chosen = Stored.of(self.grid.values).take(rows, columns)
        return chosen if self.is_large else chosen[:, :]


def make_table(
    grid: Grid,
    features_in_rows: bool,
    exclude: Collection[str] = (),
    needed: Collection[str] = (),
    strays: Collection[str] = (),
    is_matched: Callable[[str], bool] = lambda sample: True,
) -> RawTable:
    """Leave out annotation, text, totals and excluded features, and name each.

    Features that a model has `needed` are never annotation. `strays` are known to be no samples.
    A repeated id is an error if it `is_matched` by another file, and is otherwise left out.
    """
    if grid.is_matrix:
        grid = grid.transposed() if features_in_rows else grid
        return _matrix_table(grid, features_in_rows, exclude, is_matched)
    is_file, numbers = grid.id_column is not None, ~np.isnan(grid.values)
    kept = [np.ones(len(axis), bool) for axis in (grid.rows, grid.columns)]
    kept[1][[] if grid.id_column is None else [grid.id_column]] = False
    other = [np.zeros(len(grid.rows), bool), other_ids(grid)]
    totals = [summaries(grid.rows, numbers), np.zeros(len(grid.columns), bool)]
    words = ["row", "column"]
    if features_in_rows:
        totals[1] = summaries(grid.columns, numbers.T)
        grid, numbers = grid.transposed(), numbers.T
        kept, other, totals, words = kept[::-1], other[::-1], totals[::-1], words[::-1]
    names = grid.rows, grid.columns
    notes: list[Note] = []
    wanted = among(grid.columns, {name.casefold() for name in needed})

    def called(axis: int, k: int) -> str:
        return names[axis][k] or f"{words[axis]} {k + 1}"

    def drop(axis: int, mask: Mask, what: str) -> None:
        named = [called(axis, int(k)) for k in np.flatnonzero(mask & kept[axis])]
        notes.append(Note("left out", f"{what} in {grid.name}", named))
        kept[axis] &= ~mask

    is_excluded = among(grid.columns, {key(name) for name in exclude}) & kept[1]
    excluded = [grid.columns[k] for k in np.flatnonzero(is_excluded)]
    drop(1, is_excluded, "Excluded features")
    if grid.id_row:
        drop(1, np.arange(len(grid.columns)) < grid.id_row.body_row_count, "Rows of the header")
    if features_in_rows:
        drop(0, among(grid.rows, known.FEATURE_ANNOTATION), "Annotation")
    elif is_file and {"iid", "#iid"} & set(map(key, grid.columns[:2])):
        drop(1, among(grid.columns, known.PEDIGREE) & ~wanted, "Annotation")
    ambiguous = is_ambiguous(grid.texts)
    for axis in (0, 1):
        drop(axis, other[axis] & ~(wanted if axis else np.False_), "Row numbers or other ids")
        filled = numbers.sum(axis=1 - axis)
        texts = np.bincount(grid.text_at[~ambiguous, axis], minlength=len(filled))
        # With one feature, a typo is all that its sample has, and must not pass for annotation.
        if axis == 1 or numbers.any(axis=0).sum() > 1:
            drop(axis, filled < NUMBERS_IN_TEXT * (filled + texts), "Text instead of numbers")
        drop(axis, totals[axis], "Totals and other summaries")
        nameless = np.array([not name for name in names[axis]], bool)
        kept[axis] &= ~nameless | (filled > 0)
        if axis == 0 and (orphans := np.flatnonzero(nameless & kept[0])).size:
            if not is_file:
                raise InputError(
                    f"{grid.name}: a sample has values but no id, in {called(0, orphans[0])} of "
                    "the table. Give it one."
                )
            kept[0][orphans] = False
            titles = [called(0, k) + _describe_row(grid, k) for k in orphans.tolist()]
            notes.append(Note("left out", f"Values without a sample id in {grid.name}", titles))
    if strays:
        drop(0, np.array([name in strays for name in grid.rows]), 'Not matched by "id_pattern"')
    kept[0], repeat_notes = drop_unmatched_repeats(grid.name, grid.rows, kept[0], is_matched)
    notes += repeat_notes
    if is_file:
        counters = among(grid.columns, known.COUNTERS, known.DECOY_PREFIXES)
        drop(1, counters & ~wanted, "Unassigned reads, decoys or contaminants")
        is_sum, exceeds_sum = find_parent_features(grid, kept[0], kept[1])
        drop(1, is_sum & ~wanted, "Features that are sums of others")
        text = f'These features of {grid.name} contain others; "exclude" them for a single rank'
        parent_indices = np.flatnonzero(exceeds_sum & kept[1] & ~wanted)
        notes.append(Note("check", text, [grid.columns[k] for k in parent_indices]))
        describing = among(grid.columns, known.SAMPLE_ANNOTATION)
        # Numbers that stand before the ids may be other ids.
        describing[
            [k for k in grid.labels if not features_in_rows and k < (grid.id_column or 0)]
        ] = True
        doubtful = np.flatnonzero(describing & kept[1] & ~wanted)
        text = (
            f'These are features of {grid.name}; "exclude" them if they only describe the samples'
        )
        notes.append(Note("check", text, [grid.columns[k] for k in doubtful]))

    rows, columns = np.flatnonzero(kept[0]), np.flatnonzero(kept[1])
    samples = [grid.rows[k] for k in rows]
    features, new = _named(grid, columns, words[1])
    notes.append(Note("done", f"Blank or repeated names in {grid.name} were made distinct", new))
    unwanted = {key(name) for name in exclude}
    if late := [name for name in new if key(name) in unwanted]:
        notes.append(Note("left out", f"Excluded features in {grid.name}", late))
        excluded, columns = excluded + late, columns[[name not in late for name in features]]
        features = [name for name in features if name not in late]
    if not samples or not features:
        shape = f"{counted(len(samples), 'sample')} × {counted(len(features), 'feature')}"
        raise InputError(f"{grid.name}: the table is empty: {shape} with numbers.")
    notes = [*grid.notes, *(note for note in notes if note.names)]
    grid = replace(grid, labels={})
    return RawTable(grid, rows, columns, samples, features, notes, features_in_rows, excluded)


def _describe_row(grid: Grid, row: int) -> str:
    """Return the first text of `row` in parentheses, or "" if it has none."""
    indices = np.flatnonzero(grid.text_at[:, 0] == row)
    return f" ({grid.texts[indices[0]].as_py().strip()[:40]})" if len(indices) else ""


def _matrix_table(
    grid: Grid, features_in_rows: bool, exclude: Collection[str], is_matched: Callable[[str], bool]
) -> RawTable:
    """A matrix has no annotation among its cells, so only what is excluded goes."""
    names, new = _named(grid, np.arange(len(grid.columns)), "row" if features_in_rows else "column")
    unwanted = {key(name) for name in exclude}
    gone = among(names, unwanted) | among(grid.columns, unwanted)
    excluded, features = list(compress(names, gone)), list(compress(names, ~gone))
    kept, notes = drop_unmatched_repeats(
        grid.name, grid.rows, np.ones(len(grid.rows), bool), is_matched
    )
    samples = list(compress(grid.rows, kept))
    if not samples or not features:
        raise InputError(f"{grid.name}: the table is empty.")
    notes += [
        Note("left out", f"Excluded features in {grid.name}", excluded),
        Note("done", f"Blank or repeated names in {grid.name} were made distinct", new),
    ]
    indices = np.flatnonzero(kept), np.flatnonzero(~gone)
    notes = [*grid.notes, *(note for note in notes if note.names)]
    return RawTable(
        replace(grid, labels={}), *indices, samples, features, notes, features_in_rows, excluded
    )


def _named(grid: Grid, columns: Indices, word: str) -> tuple[list[str], list[str]]:
    """A distinct name for each of the columns, and the names that had to be made up."""
    given = [unicodedata.normalize("NFC", grid.columns[k]) for k in columns.tolist()]
    if all(given) and len(set(given)) == len(given):
        return given, []
    names = made_distinct(
        [name or f"{word} {k + 1}" for name, k in zip(given, columns, strict=True)]
    )
    return names, [name for name, old in zip(names, given, strict=True) if name != old]


def require_excluded(tables: Mapping[str, RawTable], exclude: Collection[str]) -> None:
    """Refuse names to exclude that no table has."""
    found = {
        key(f"{start}{name}")
        for own, table in tables.items()
        for name in table.excluded
        for start in ("", f"{own}:")
    }
    if unknown := [name for name in exclude if key(name) not in found]:
        raise InputError(f'"exclude" names features that no table has: {quoted(unknown)}.')


def drop_unmatched_repeats(
    name: str, ids: Sequence[str], kept: Mask, is_matched: Callable[[str], bool]
) -> tuple[Mask, list[Note]]:
    """Return the mask `kept` without the repeated `ids`, and a note that names them.

    Raise InputError for a repeated id that `is_matched` by another file.
    """
    if not (keys := set(repeated(list(map(key, compress(ids, kept)))))):
        return kept, []
    is_repeated = kept & np.array([key(sample) in keys for sample in ids])
    repeats = list(compress(ids, is_repeated))
    require_distinct_samples(name, list(filter(is_matched, repeats)))
    return kept & ~is_repeated, [report_repeated_ids(name, all_names([repeats]))]


def report_repeated_ids(name: str, ids: list[str]) -> Note:
    """Return the note for repeated `ids` that were left out of the file `name`."""
    return Note("left out", f"Repeated ids in {name} that match no other file", ids)


def require_distinct_samples(name: str, samples: list[str]) -> None:
    """Refuse ids that stand for the same sample."""
    if keys := set(repeated([key(sample) for sample in samples])):
        twice = dict.fromkeys(sample for sample in samples if key(sample) in keys)
        raise InputError(
            f"{name}: duplicate sample ids: {quoted(twice)} more than once. Give each its own id."
        )
