"""Match tables and a sample sheet by id. Files and Python callers both come through here."""

from collections.abc import Callable, Sequence

import numpy as np

from scca.arrays import Indices, Mask
from scca.data.confounders import code, encode
from scca.data.copies import independent_groups
from scca.data.dataset import Dataset
from scca.data.metadata import Metadata
from scca.data.names import name_order, positions
from scca.data.outcome import Outcome, read_outcome
from scca.data.table import Table
from scca.io.reader.table import RawTable
from scca.machine.limits import MIN_SAMPLES
from scca.messages.errors import InputError, counted, listed
from scca.messages.notes import Note
from scca.preparation.shape import find_failed_rows


def matched_samples(
    tables: Sequence[RawTable], least: int
) -> tuple[list[str], list[Indices], list[Note]]:
    """The samples that at `least` so many tables have, in name order.

    Also their rows in each table, −1 where it lacks them; and all notes so far.
    """
    wheres = [positions(table.samples) for table in tables]
    first = {
        name: table.samples[k]
        for table, where in zip(tables[::-1], wheres[::-1], strict=True)
        for name, k in where.items()
    }
    every = list(first.values())
    rows = np.array([[where.get(name, -1) for name in first] for where in wheres], np.int64)
    enough = np.flatnonzero((rows >= 0).sum(axis=0) >= least)
    if not len(enough):
        raise InputError(f"{_names(tables)} have no shared sample ids.")
    enough = enough[name_order([every[k] for k in enough])]
    notes = [note for table in tables for note in table.notes]
    notes += [
        Note("left out", f"Samples that only {table.name} has", [table.samples[k] for k in others])
        for table, used in zip(tables, rows[:, enough], strict=True)
        if len(others := np.setdiff1d(np.arange(len(table.samples)), used))
    ]
    return [every[k] for k in enough], [*rows[:, enough]], notes


def assemble(
    raw: dict[str, RawTable],
    describe: Callable[[list[str]], Metadata],
    ordered: bool,
    outcome_kind: str | None = None,
) -> Dataset:
    """Sort samples, and features unless `ordered`, so that their order changes nothing.

    `describe` gives what the sheet says of some samples. A sample is used if it has two tables, or
    a table and the outcome; `outcome_kind` is None if there is none.
    """
    sources = list(raw.values())
    samples, rows, notes = matched_samples(sources, 1 if outcome_kind else min(2, len(sources)))
    metadata = describe(samples)
    tables = [_table(name, raw[name], used, ordered) for name, used in zip(raw, rows, strict=True)]
    present, usable = np.array(rows) >= 0, np.ones(len(samples), bool)

    def leave_out(mask: Mask, among: Mask, why: str) -> None:
        if names := [samples[k] for k in np.flatnonzero(mask & among & usable)]:
            notes.append(Note("left out", f"Samples with {why}", names))
        among[mask] = False

    for source, table, has in zip(sources, tables, present, strict=True):
        leave_out(~table.present, has, f"no values in {source.name}")
        leave_out(find_failed_rows(table), has, f"only zeros in {source.name}")
    outcome = _outcome(metadata, outcome_kind)
    if outcome:
        leave_out((present.sum(axis=0) == 1) & ~outcome.known, usable, "one table and no outcome")
    usable &= present.sum(axis=0) >= (1 if outcome else min(2, len(tables)))
    for column in metadata.needed:
        leave_out(column.missing, usable, f'no "{column.name}" in the sample sheet')
    kept = np.flatnonzero(usable)
    counts = present[:, kept].sum(axis=1)
    if counts.min() < MIN_SAMPLES:
        short = sources if len(kept) < MIN_SAMPLES else [sources[counts.argmin()]]
        raise InputError(
            f"Too few samples: {counted(counts.min(), 'sample')} can be used from {_names(short)}, "
            f"and at least {MIN_SAMPLES} are needed.{f' {notes[-1]}' if notes else ''}"
        )
    tables = [t.take(np.where(has[kept], kept, -1)) for t, has in zip(tables, present, strict=True)]
    samples, metadata = [samples[k] for k in kept], metadata.take(kept)
    for source, table in zip(sources, tables, strict=True):
        if lacking := [samples[k] for k in np.flatnonzero(~table.present)]:
            text = f"Samples that {source.name} lacks are used for their other tables"
            notes.append(Note("done", text, lacking))
    return _dataset(samples, tables, metadata, _outcome(metadata, outcome_kind), notes)


def _outcome(metadata: Metadata, kind: str | None) -> Outcome | None:
    return read_outcome(metadata, kind) if metadata.outcome and kind else None


def _table(name: str, raw: RawTable, rows: Indices, ordered: bool) -> Table:
    """A large table is not copied, and so keeps the order of its features."""
    keeps_order = ordered or raw.is_large
    order = np.arange(len(raw.features)) if keeps_order else name_order(raw.features)
    features = raw.features if keeps_order else [raw.features[k] for k in order]
    return Table.of(name, features, raw.values(rows, order))


def _dataset(
    samples: list[str],
    tables: list[Table],
    metadata: Metadata,
    outcome: Outcome | None,
    notes: list[Note],
) -> Dataset:
    groups, linked = independent_groups(
        [t.values for t in tables],
        metadata.group,
        samples,
        outcome.values if outcome else None,
        has_classes=bool(outcome and outcome.classes),
    )
    confounders = code(metadata.confounders, groups, metadata.linear, [t.values for t in tables])
    terms = encode(confounders, metadata.confounders, len(samples))
    if terms.shape[1] > len(samples) / 2:
        raise InputError(
            f"The confounders need {terms.shape[1]} terms, too many for {len(samples)} samples. "
            'A column of subject ids belongs in "group".'
        )
    return Dataset(
        samples=samples,
        tables=tables,
        groups=groups,
        terms=terms,
        confounders=confounders,
        clocks=metadata.clocks,
        time=metadata.time.name if metadata.time else None,
        columns=list(metadata.columns),
        notes=notes + linked,
        outcome=outcome,
    )


def _names(tables: Sequence[RawTable]) -> str:
    return listed(table.name for table in tables)
