"""Which columns of a file could name its rows."""

import re
from collections import Counter
from collections.abc import Sequence

from scca.data.names import are_distinct, key
from scca.io.reader.known import FEATURE_ANNOTATION, FEATURE_IDS, ID_WORDS, ROW_NUMBERS
from scca.io.reader.numbers import MISSING, NUMERIC
from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source

MOST_LABELS = 12
_UNIT = rf"({'|'.join(ID_WORDS)})[_ .]?(id|no\.?|nr|number|name)?"
_ID_HEADING = re.compile(rf"(?i:#?(i?id|eid|.*[_ .]id|{_UNIT}))|.*[a-z]I[Dd]")


def label_columns(
    source: Source, header: Sequence[str], rows: Sequence[Sequence[str]]
) -> list[int]:
    """The columns that could hold ids, going by the first rows. The likeliest comes first."""
    if source.id_column is not None:
        return [named_column(source, header)]
    if len(rows) < 2:
        return [0]
    # In a very wide table, ids stand at one end.
    ends = [k for k in range(len(header)) if k < 100 or k >= len(header) - 100]
    cells = {k: [row[k] for row in rows] for k in ends}
    filled = [k for k in ends if any(cells[k])] or [0]
    counters = [k for k in filled[:3] if are_row_numbers(header[k], cells[k])]
    first = next((k for k in filled if k not in counters), filled[0])
    distinct = [k for k in filled if k not in counters and are_distinct(cells[k])]
    names = [k for k in distinct if are_words(cells[k])]
    numbers = [
        k
        for k in distinct
        if all(map(str.isdecimal, cells[k])) and (k == first or is_id_heading(header[k]))
    ]
    is_headed = key(header[first]) in FEATURE_IDS or any(is_id_heading(header[k]) for k in numbers)
    if counters and not names and not is_headed:
        found = [counters[0], first, *numbers]
    elif _name_rows(header[first], cells[first]) and (not counters or first not in numbers):
        found = [first, *names, *numbers]
    else:
        found = [*names, *numbers, first] if counters else [*names, first, *numbers]
    found += [
        k
        for k in filled
        if are_mostly_unique(cells[k]) and (are_words(cells[k]) or is_sample_heading(header[k]))
    ]
    return list(dict.fromkeys(found))[:MOST_LABELS]


def named_column(source: Source, header: Sequence[str], setting: str = "id_column") -> int:
    """The column that `setting` gives by its name, or else by its number."""
    requested = getattr(source, setting) or ""
    if (index := find_column(header, requested)) is None:
        raise InputError(
            f'{source.file.name}: no column "{requested}" for {source.setting(setting)}. '
            f"It has {quoted(header, 12)}."
        )
    return index


def find_column(header: Sequence[str], name: str) -> int | None:
    """Return the index of the column that has this `name`, or else this number."""
    requested, keys = key(name), list(map(key, header))
    if requested in keys:
        return keys.index(requested)
    return (
        int(requested) - 1 if requested.isdecimal() and 1 <= int(requested) <= len(keys) else None
    )


def is_sample_heading(heading: str) -> bool:
    """Return whether `heading` says that its column holds the ids of samples, as SampleID does."""
    return bool(re.fullmatch(f"#?{_UNIT}", heading.strip(), re.I))


def is_id_heading(heading: str) -> bool:
    """Whether a heading says that its column holds ids. The gene "BID" and "Sample 3" do not."""
    return bool(_ID_HEADING.fullmatch(heading.strip()))


def is_counter_heading(heading: str) -> bool:
    """Whether a heading is one that row numbers get."""
    return key(heading) in ROW_NUMBERS or heading.startswith("Unnamed: ")


def are_row_numbers(heading: str, cells: Sequence[str]) -> bool:
    """Row numbers may have been filtered or shuffled, so their heading has to tell."""
    if not is_counter_heading(heading) or not all(map(str.isdecimal, cells)):
        return False
    return not any(cell.startswith("0") and cell != "0" for cell in cells) and (
        key(heading) != "x" or count_rows(cells)
    )


def count_rows(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …."""
    return any(all(cell == str(k) for k, cell in enumerate(cells, start)) for start in (0, 1))


def are_mostly_unique(cells: Sequence[str]) -> bool:
    """Return whether most cells occur once, as ids do among repeated control samples."""
    return 2 * sum(count == 1 for cell, count in Counter(cells).items() if cell) > len(cells)


def are_words(cells: Sequence[str]) -> bool:
    """Return whether most cells are neither numbers nor missing."""
    words = (c for c in cells if c.lower() not in MISSING and not NUMERIC.fullmatch(c.rstrip("% ")))
    return 2 * sum(1 for _ in words) > len(cells)


def _name_rows(heading: str, cells: Sequence[str]) -> bool:
    """Whether a first column is more than measurements, a count of the rows or annotation."""
    if key(heading) in FEATURE_IDS:
        return 2 * sum(map(bool, cells)) > len(cells)
    if key(heading) in FEATURE_ANNOTATION - {"taxonomy", "description"} or count_rows(cells):
        return False
    return are_words(cells) or (are_distinct(cells) and all(map(str.isalnum, cells)))
