"""Take from Python what is known of the samples: confounders, groups, times and the outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from scca.data.dataset import Dataset
from scca.data.metadata import Metadata
from scca.data.names import key, match_labels, positions, title
from scca.data.outcome import MOST_CODES
from scca.io.reader.assembly import assemble
from scca.io.reader.frames import (
    POSITION,
    as_pandas,
    as_table,
    has_ids,
    labels,
    require_length,
    sample_names,
)
from scca.io.reader.records import cell_text
from scca.io.reader.sheet import ColumnRoles, Sheet, frame_sheet
from scca.messages.errors import InputError, listed

# The column of the joined sheet that each argument with one value for each sample becomes.
COLUMNS = {"groups": "(group)", "time": "(time)", "outcome": "outcome", "event": "(event)"}


def outcome_roles(y: Any, event: Any) -> dict[str, Any]:
    """The outcome and its event, for `as_sheet`. They may come together, as in scikit-survival."""
    if y is None and event is not None:
        raise InputError("event describes an outcome. Give the times as y.")
    frame: Any = None if y is None or event is not None else as_pandas(y)
    if np.ndim(frame) != 2 or (frame := pd.DataFrame(frame)).shape[1] < 2:
        return {"outcome": y, "event": event}
    if isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis(POSITION)
    event, y, *others = sorted(
        (column for _, column in frame.items()),
        key=lambda column: (column.dtype.kind != "b", column.nunique()),
    )
    if others or event.nunique() > MOST_CODES or set(y.dropna()) <= {0, 1}:
        raise InputError(
            f"y has {frame.shape[1]} columns, which are not a survival time and its event. Give "
            "one column of labels or numbers; for one-hot columns, use y.idxmax(axis=1)."
        )
    return {"outcome": y, "event": event}


def get_class_labels(classes: Sequence[str], y: Any) -> list[Any]:
    """Return the value in `y` that each of the `classes` stands for."""
    if not classes:
        return []
    values = pd.DataFrame(as_pandas(y)).iloc[:, -1].dropna().drop_duplicates().tolist()
    indices = match_labels(classes, [cell_text(value) for value in values])
    return [v.item() if isinstance(v, np.generic) else v for v in (values[k] for k in indices)]


def as_sheet(
    roles: Mapping[str, Any], samples: list[str], by_id: bool, tables: Sequence[Any]
) -> Sheet | None:
    """Join "confounders" and the arguments in `COLUMNS`, each matched by id if it can be.

    Unless `by_id`, the samples are positions, whose ids one of the `tables` may still tell.
    """
    parts = []
    for name, given in roles.items():
        if given is None:
            continue
        value = as_pandas(given, tables)
        frame = pd.DataFrame(value)
        if not (by_id and has_ids(value)):
            frame = _in_order_of(tables, frame)
            require_length(name, frame, samples)
            frame = frame.set_axis(samples)
        frame = frame.set_axis(labels(frame.index))
        if name != "confounders" and frame.shape[1] != 1:
            raise InputError(
                f"{name} has {frame.shape[1]} columns. Give one value for each sample."
            )
        if name == "groups":
            frame = frame.astype("category")
        elif name == "time" or (name == "outcome" and frame.dtypes.iloc[0].kind == "m"):
            frame = frame.astype(object).map(_moment, na_action="ignore")
        if name in COLUMNS:
            frame = frame.set_axis([_get_column_name(name, value)], axis=1)
        parts.append(frame)
    if not parts:
        return None
    if len({name for part in parts for name in part}) < sum(len(set(part)) for part in parts):
        raise InputError('A confounder is called "outcome", as the outcome is. Rename it.')
    name = listed(name for name, given in roles.items() if given is not None)
    return frame_sheet(name, parts[0].join(parts[1:], how="outer"))


def as_dataset(
    tables: dict[str, Any],
    roles: Mapping[str, Any],
    linear: str | Sequence[str] = (),
    ordered: bool = False,
    outcome_kind: str = "auto",
    event_value: Any = None,
) -> Dataset:
    """Match by id if all tables have ids, and otherwise by position. `roles` go to `as_sheet`."""
    given = list(tables.values())
    by_id = all(map(has_ids, given))
    samples = sample_names(given[0], by_id)
    raw = {k: as_table(title(k), table, None if by_id else samples) for k, table in tables.items()}
    sheet = as_sheet(roles, samples, by_id, given)
    column_roles = get_column_roles(roles, given, outcome_kind, event_value)
    special = (column_roles.group, column_roles.time, column_roles.outcome, column_roles.event)
    column_roles = replace(
        column_roles,
        confounders=[name for name in sheet.cells if name not in special] if sheet else [],
        linear=[linear] if isinstance(linear, str) else list(map(str, linear)),
    )
    kind = None if roles.get("outcome") is None else outcome_kind
    return assemble(raw, lambda used: as_metadata(sheet, used, column_roles), ordered, kind)


def get_column_roles(
    roles: Mapping[str, Any],
    tables: Sequence[Any],
    outcome_kind: str = "auto",
    event_value: Any = None,
) -> ColumnRoles:
    """Return the columns that `as_sheet` makes of the `roles` with one value for each sample."""
    names = {
        role: _get_column_name(role, as_pandas(roles[role], tables))
        for role in COLUMNS
        if roles.get(role) is not None
    }
    if event_value is not None and "event" not in names:
        raise InputError("event_value describes an event column. Give that as event.")
    return ColumnRoles(
        group=names.get("groups"),
        time=names.get("time"),
        outcome=names.get("outcome"),
        outcome_kind=outcome_kind,
        event=names.get("event"),
        event_value=None if event_value is None else cell_text(event_value),
    )


def as_metadata(sheet: Sheet | None, samples: list[str], roles: ColumnRoles) -> Metadata:
    """What `as_sheet` joined, for some samples."""
    return sheet.metadata(samples, roles) if sheet else Metadata(linear=roles.linear)


def _get_column_name(role: str, value: Any) -> str:
    """An event's column includes its original name, which tells whether 1 can mean censored."""
    original_name = pd.DataFrame(value).columns[0] if role == "event" else None
    if isinstance(original_name, str) and f"({original_name})" not in COLUMNS.values():
        return f"({original_name})"
    return COLUMNS[role]


def _in_order_of(tables: Sequence[Any], frame: pd.DataFrame) -> pd.DataFrame:
    """The frame's rows for a table's ids, if it has them all. Integers may be mere row numbers."""
    if frame.index.dtype.kind in "iu" or not frame.index.is_unique:
        return frame
    where = positions(labels(frame.index))
    for table in filter(has_ids, tables):
        rows = [where.get(key(sample)) for sample in labels(table.index)]
        if None not in rows:
            return frame.iloc[rows]
    return frame


def _moment(value: Any) -> Any:
    """A date as ISO text, and a duration in days."""
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, pd.Period):
        value = value.start_time
    return value.isoformat() if isinstance(value, date) else value
