"""The sample sheet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from scca.arrays import Vector
from scca.data.metadata import Column, Metadata
from scca.data.names import key, made_distinct, positions
from scca.data.survival import UNKNOWN_VALUES
from scca.io.reader.binary import is_binary, read_frame
from scca.io.reader.cells import TYPED_NUMBER, cell_text, parse_typed_cell
from scca.io.reader.labels import named_column
from scca.io.reader.layout import find_layout, full_rows
from scca.io.reader.matching import Ids, match_sheet, respelt
from scca.io.reader.matrices import is_matrix, read_annotation
from scca.io.reader.numbers import Spelling, strings
from scca.io.reader.patterns import cut
from scca.io.reader.records import JOIN
from scca.io.reader.table import require_distinct_samples
from scca.messages.errors import InputError, quoted
from scca.messages.notes import Note
from scca.settings.base import rejoined
from scca.settings.reading import Reading
from scca.settings.tables import Source

# Unlike in a table of numbers, "none" and "-" can be labels. GDC and TCGA write the last three.
_BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "'--", "[not available]", "[not applicable]")


@dataclass(frozen=True)
class ColumnRoles:
    """The names of the sheet's columns by role, and how to read the outcome.

    `fitted_confounders` are those of a stored model, which knows whether each is a number.
    """

    confounders: Sequence[str] = ()
    fitted_confounders: Sequence[str] = ()
    linear: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    outcome: str | None = None
    outcome_kind: str = "auto"
    event: str | None = None
    event_value: str | None = None
    censoring_time: str | None = None


@dataclass(frozen=True)
class Sheet:
    """What is known of each sample, as text.

    Attributes:
        categorical: the columns that the settings declare as labels.
        numbers: the values of the columns with a numeric dtype.
        typed_labels: the columns with a string or categorical dtype, whose cells are not parsed.
        conflicts: for each column that was left out, the repeated ids whose rows differ in it.
        float_rows: for each column of mixed types, the rows to which no decimal mark applies.
    """

    name: str
    samples: list[str]
    cells: dict[str, list[str]]
    missing_codes: Sequence[str] = ()
    categorical: Collection[str] = ()
    how: str = ""
    numbers: dict[str, Vector] = field(default_factory=dict)
    typed_labels: Collection[str] = ()
    conflicts: Mapping[str, list[str]] = field(default_factory=dict)
    float_rows: Mapping[str, Collection[int]] = field(default_factory=dict)

    def find(self, name: str) -> str:
        """A column's name as the sheet spells it."""
        names = [*self.cells, *self.conflicts]
        spelt = name if name in names else {key(c): c for c in names}.get(key(name))
        if spelt is None:
            raise InputError(f'{self.name}: no column "{name}". It has {quoted(self.cells, 12)}.')
        if spelt in self.conflicts:
            raise InputError(
                f"{self.name}: duplicate sample ids: the rows of {quoted(self.conflicts[spelt])} "
                f'differ in "{spelt}". Keep one row for each sample.'
            )
        return spelt

    def column(self, name: str, samples: Sequence[str], strict: bool = False) -> Column:
        """A column for the given samples. If `strict`, a word among numbers is an error."""
        name = self.find(name)
        is_typed = name in self.typed_labels
        if is_typed or name in map(self.find, self.categorical):
            blanks = ("",) if is_typed else _BLANKS
            labels = self._get_labels(name, self._get_rows(samples), blanks)
            return Column(name, labels, None, is_exact=True)
        return self._parse_column(name, samples, strict)

    def metadata(self, samples: Sequence[str], roles: ColumnRoles) -> Metadata:
        """The columns for the given samples, by their `roles`."""
        if positions(self.samples).keys().isdisjoint(map(key, samples)):
            raise InputError(f"{self.name}: none of its ids is a sample of the tables.")

        def parse_survival(name: str | None, strict: bool = True) -> Column | None:
            blanks = (*_BLANKS, *UNKNOWN_VALUES)
            return self._parse_column(name, samples, strict, blanks) if name else None

        outcome = None
        if roles.event:
            outcome = parse_survival(roles.outcome)
        elif roles.outcome:
            read = self._parse_column if roles.outcome_kind == "number" else self.column
            outcome = read(roles.outcome, samples, roles.outcome_kind != "classes")
        names = dict.fromkeys(map(self.find, [*roles.fitted_confounders, *roles.confounders]))
        numeric = set(map(key, [*roles.fitted_confounders, *roles.linear]))
        role_names = [*names, roles.group, roles.time, roles.outcome, roles.event]
        columns = [self.column(name, samples) for name in self.cells]
        return Metadata(
            columns=_drop_aliases(columns, {key(name) for name in role_names if name}),
            confounders=[self._read_confounder(n, samples, key(n) in numeric) for n in names],
            group=self.column(roles.group, samples) if roles.group else None,
            time=self._parse_column(roles.time, samples) if roles.time else None,
            linear=roles.linear,
            outcome=outcome,
            event=parse_survival(roles.event, strict=False),
            event_value=roles.event_value,
            censoring_time=parse_survival(roles.censoring_time),
        )

    def _read_confounder(self, name: str, samples: Sequence[str], may_be_numeric: bool) -> Column:
        """If `may_be_numeric`, typed labels that all spell numbers get those numbers too."""
        column = self.column(name, samples, strict=True)
        if may_be_numeric and name in self.typed_labels:
            parsed = self._parse_column(name, samples)
            if np.array_equal(parsed.missing, column.missing):
                return replace(column, numbers=parsed.numbers)
        return column

    def _parse_column(
        self,
        name: str,
        samples: Sequence[str],
        strict: bool = False,
        blanks: Sequence[str] = _BLANKS,
    ) -> Column:
        """Read a column as text from a file: as numbers, unless a cell is a word."""
        name, rows = self.find(name), self._get_rows(samples)
        labels = self._get_labels(name, rows, blanks)
        if name in self.numbers:
            return Column(name, labels, np.append(self.numbers[name], np.nan)[rows])
        float_rows = self.float_rows.get(name, ())
        cells = [
            label + TYPED_NUMBER if label and row in float_rows else label
            for label, row in zip(labels, rows, strict=True)
        ]
        decimal = Spelling.of(cells, ()).decimal or self._decimal_mark
        numbers, text = Spelling(decimal, self.missing_codes).parse(strings(cells))
        words = [labels[row] for row in np.flatnonzero(text)]
        # However many they are, cells such as "30y" and ">89" are numbers that were typed loosely.
        loose = sum(word.lstrip("<>=≤≥~ ")[:1].isdigit() for word in words)
        if strict and words and np.isfinite(numbers).sum() > len(words) - loose:
            row = int(text.argmax())
            raise InputError(
                f'{self.name}: "{labels[row]}" is not a number, at sample "{samples[row]}", column '
                f'"{name}". Correct it, declare it as "missing_code", or list the column under '
                '"categorical".'
            )
        return Column(name, labels, None if text.any() or np.isnan(numbers).all() else numbers)

    @cached_property
    def _decimal_mark(self) -> str:
        """The mark that a text file's cells show, for a column that shows none."""
        is_text_file = self.how.startswith("separated by")
        return Spelling.of(chain(*self.cells.values()), ()).decimal if is_text_file else ""

    def _get_rows(self, samples: Sequence[str]) -> list[int]:
        """Return each sample's row index, or −1 if the sheet lacks it."""
        indices = positions(self.samples)
        return [indices.get(key(sample), -1) for sample in samples]

    def _get_labels(self, name: str, rows: list[int], blanks: Sequence[str]) -> list[str]:
        """Return the cells in `rows`, with "" for `blanks` and the missing codes."""
        missing_keys = {*blanks, *map(key, self.missing_codes)}
        cells = (self.cells[name][row] if row >= 0 else "" for row in rows)
        return ["" if key(cell) in missing_keys else cell for cell in cells]


def read_metadata(
    settings: Reading, sheet: Sheet, samples: Sequence[str], more_confounders: Sequence[str] = ()
) -> Metadata:
    """What the sheet says of some samples. `more_confounders` are those of a stored model."""
    roles = ColumnRoles(
        confounders=rejoined(settings.confounders, sheet.cells),
        fitted_confounders=more_confounders,
        linear=rejoined(settings.linear, sheet.cells),
        group=settings.group,
        time=settings.time,
        outcome=settings.outcome,
        outcome_kind=settings.outcome_kind,
        event=settings.event,
        event_value=settings.event_value,
        censoring_time=settings.censoring_time,
    )
    return sheet.metadata(samples, roles)


def sheet_readings(source: Source, pattern: str | None) -> tuple[pd.DataFrame, list[Ids]]:
    """A sheet's cells, and where its ids could be: in any column, or in its header."""
    cells = _read_cells(source)
    if cells.empty:
        raise InputError(
            f"{source.file.name}: the sample sheet has no rows. Add one row for each sample."
        )
    header = list(cells.columns)
    if source.id_column is not None:
        columns = [named_column(source, header)]
    else:
        columns = [0] if is_matrix(source.file) else list(range(len(header)))
    found = [
        Ids(source, k, header[k], cut(_format_cells(cells.iloc[:, k]), pattern)) for k in columns
    ]
    if source.id_column is None and not is_matrix(source.file):
        found.append(Ids(source, None, "", cut(header[1:], pattern)))
    return cells, found


def matched_sheet(
    cells: pd.DataFrame,
    listed: Sequence[Ids],
    samples: Ids,
    missing_codes: Sequence[str],
    categorical: Collection[str],
) -> tuple[Sheet, list[Note]]:
    """The sheet under the reading that holds the tables' samples."""
    ids, notes = respelt(match_sheet(samples, listed), samples)
    how = ", ".join(filter(None, [cells.attrs.get("how"), f"sample ids in {ids.place}"]))
    name, is_typed = ids.source.file.name, _stores_types(ids.source) and ids.column is not None
    if ids.column is None:
        cells = cells.iloc[:, 1:].T.set_axis(_format_cells(cells.iloc[:, 0]), axis=1)
    described = [k for k, heading in enumerate(cells.columns) if heading and k != ids.column]
    frame = cells.iloc[:, described].set_axis(ids.names)
    frame = frame.set_axis(made_distinct(list(frame.columns)), axis=1)
    frame = frame[frame.index != ""]
    is_repeated = frame.index.map(key).duplicated()
    conflicts = _find_conflicts(frame, samples) if is_repeated.any() else {}
    if is_repeated.any():
        repeated_ids = list(dict.fromkeys(frame.index[is_repeated]))
        notes.append(Note("done", f"Rows of {name} with the same id were merged", repeated_ids))
    if conflicts:
        text = f"Columns of {name} that differ between rows with the same id"
        notes.append(Note("left out", text, list(conflicts)))
    frame = frame[~is_repeated].drop(columns=list(conflicts))
    sheet = frame_sheet(name, frame, missing_codes, categorical, is_typed)
    return replace(sheet, how=how, conflicts=conflicts), notes


def require_column(source: Source, name: str) -> None:
    """Refuse a name that a sheet has neither in its header nor, were it turned, in its rows."""
    cells = _read_cells(source)
    if key(name) not in map(key, _format_cells(cells.iloc[:, 0])):
        names = made_distinct(list(filter(None, cells.columns)))
        Sheet(source.file.name, [], {column: [] for column in names}).find(name)


def read_labels(path: Path) -> dict[str, str]:
    """What to call the features in a table's first column: its second."""
    cells = _read_cells(Source(name="labels", path=path))
    if cells.shape[1] < 2:
        raise InputError(f'{path.name}: "labels" needs two columns: features, and their labels.')
    rows = [
        cells.columns[:2],
        *zip(*(_format_cells(cells.iloc[:, k]) for k in (0, 1)), strict=True),
    ]
    return {feature: label for feature, label in rows if key(label) not in _BLANKS}


def frame_sheet(
    name: str,
    frame: pd.DataFrame,
    missing_codes: Sequence[str] = (),
    categorical: Collection[str] = (),
    is_typed: bool = True,
) -> Sheet:
    """Take a sheet from a DataFrame. If `is_typed`, string and categorical columns are labels."""
    samples = [cell_text(label) for label in frame.index]
    require_distinct_samples(name, samples)
    if frame.columns.has_duplicates:
        twice = quoted(frame.columns[frame.columns.duplicated()])
        raise InputError(f"{name}: duplicate column names: {twice}. Give each its own name.")
    cells, numbers, typed_labels, float_rows = {}, {}, [], {}
    for column, values in frame.rename(columns=str).items():
        if is_typed and _holds_labels(values):
            typed_labels.append(column)
        cells[column] = _format_cells(values, strip=column not in typed_labels)
        if values.dtype == object:
            float_rows[column] = {row for row, cell in enumerate(values) if isinstance(cell, float)}
        if values.dtype.kind in "fiu" and not np.isinf(values).any():
            # A missing code such as -999.9 matches a float32 value only in float32.
            dtype = np.float32 if values.dtype == np.float32 else float
            array = values.to_numpy(dtype, copy=True, na_value=np.nan)
            Spelling.of([], missing_codes).blank_codes(array)
            numbers[column] = array.astype(float)
    return Sheet(
        name,
        samples,
        cells,
        missing_codes,
        categorical,
        "",
        numbers,
        typed_labels,
        float_rows=float_rows,
    )


def _drop_aliases(columns: list[Column], role_keys: Collection[str]) -> list[Column]:
    """Keep one of `donor` and a `rna:donor` that repeats it: that in `role_keys`, else `donor`."""
    by_name = {column.name: column for column in columns}
    aliases = set()
    for column in columns:
        _, separator, name = column.name.partition(":")
        if separator and name in by_name:
            label_pairs = zip(column.labels, by_name[name].labels, strict=True)
            if all(label in ("", merged_label) for label, merged_label in label_pairs):
                aliases.add(name if key(column.name) in role_keys else column.name)
    return [column for column in columns if column.name not in aliases]


def _holds_labels(values: pd.Series) -> bool:
    # `dtype.type` is the same for pandas' categoricals and Arrow's dictionaries.
    is_categorical = values.dtype.type is pd.CategoricalDtype.type
    return is_categorical or pd.api.types.infer_dtype(values.dropna()) == "string"


def _format_cells(values: pd.Series, strip: bool = True) -> list[str]:
    """Return the values as text, with "" for the missing ones."""
    cells = [
        "" if missing else cell_text(v) for v, missing in zip(values, values.isna(), strict=True)
    ]
    return [cell.strip() for cell in cells] if strip else cells


def _find_conflicts(frame: pd.DataFrame, samples: Ids) -> dict[str, list[str]]:
    """Return, by column, those of `samples` that have several rows with different values."""
    frame = frame[frame.index.map(key).isin(samples.where)]
    counts = frame.astype(str).groupby(key).transform("nunique")
    return {
        column: list(dict.fromkeys(frame.index[count > 1]))
        for column, count in counts.items()
        if (count > 1).any()
    }


def _stores_types(source: Source) -> bool:
    return is_matrix(source.file) or is_binary(source.file)


def _read_cells(source: Source) -> pd.DataFrame:
    """Return a sheet's cells: with their dtypes if the format stores them, and else as text."""
    if _stores_types(source):
        frame = (read_annotation if is_matrix(source.file) else read_frame)(source.file)
        return frame.rename(columns=cell_text)
    layout = find_layout(source)
    rows = [list(map(parse_typed_cell, text.split(JOIN))) for _, text in full_rows(layout)]
    cells = pd.DataFrame(rows, columns=layout.header, dtype=object)
    cells.attrs["how"] = layout.how
    return cells
