"""Decode the time and event columns of a survival outcome."""

import re
from itertools import compress

import numpy as np

from scca.arrays import Mask, Vector
from scca.data.metadata import Column
from scca.data.names import key
from scca.messages.errors import InputError, counted, quoted

# Placeholders for a missing time or status. In other columns they can be labels.
UNKNOWN_VALUES = (
    *("--", "-", ".", "?", "unknown", "missing", "not reported", "not available"),
    *("not applicable", "not allowed to collect", "[unknown]", "[not evaluated]"),
    *("[discrepancy]", "[pending]"),
)
_BOOLEANS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n"), False),
}
_DEATH = {"dead", "death", "died", "deceased"}
_PROGRESSION = {
    *("progression", "progressed", "relapse", "relapsed"),
    *("recurrence", "recurred", "recurred/progressed"),
}
# Whether each status is an event, whatever the column's name.
_STATUSES = {
    **dict.fromkeys((*_DEATH, *_PROGRESSION, "event"), True),
    **dict.fromkeys(("alive", "living", "censored", "no event", "lost to follow-up"), False),
    **dict.fromkeys(("diseasefree", "disease free", "progressionfree", "progression free"), False),
}
# Names of columns in which 1 can mean that the event did not happen. CNSR is from CDISC ADaM.
_NEGATED_NAME = re.compile(
    r"censor|alive|living|surviv(ed|es|ing|or)|(free|survival)\W*$"
    r"|\b(cens|cnsr|live[ds]?|lost|no|not|non|without)\b"
)
# In such a column 1 is the event by convention, but "yes" can mean that the patient survived.
_STATUS_NAME = re.compile(r"(free|survival) ?status")
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
# cBioPortal writes a code and its meaning, as in "1:DECEASED".
_CODED_STATUS = re.compile(r"(\d+)\s*:\s*(.+)")
# Missing times are systematic if their fraction differs by more than this between the statuses.
MAX_MISSING_FRACTION_GAP = 0.5


def decode_events(event: Column, event_value: str | None) -> Mask:
    """Return which samples had the event, by `event_value` or else by the usual codings."""
    labels = sorted(set(compress(event.labels, ~event.missing)))
    if not labels:
        raise InputError(f'The event "{event.name}" is empty for every sample.')
    if event_value is None:
        statuses = [_decode_status(label, event.name) for label in labels]
        words = set(map(key, labels))
        if None in statuses or (words & _DEATH and words & _PROGRESSION):
            raise InputError(
                f'The event "{event.name}" has {quoted(labels)}, and it is ambiguous which value '
                'is the event. Set "event_value" to the value that means that the event happened.'
            )
    else:
        statuses = [_matches_value(label, event_value) for label in labels]
        if not any(statuses):
            raise InputError(
                f'"event_value" is {quoted([event_value])}, but the event "{event.name}" has only '
                f"{quoted(labels)}. Set it to one of these."
            )
    return np.isin(event.labels, list(compress(labels, statuses)))


def merge_times(time: Column, censoring_time: Column | None, is_censored: Mask) -> Vector:
    """Return `time`, with `censoring_time` for the censored samples that have one."""
    times = np.full(len(time.labels), np.nan)
    sources = [(time, ~time.missing)]
    if censoring_time:
        has_censoring_time = is_censored & ~censoring_time.missing
        sources = [
            (time, ~time.missing & ~has_censoring_time),
            (censoring_time, has_censoring_time),
        ]
    for column, rows in sources:
        if not rows.any():
            continue
        if column.numbers is None:
            raise InputError(f'The survival time "{column.name}" must hold numbers, not text.')
        times[rows] = column.numbers[rows]
        if (lowest := times[rows].min()) < 0:
            raise InputError(
                f'The survival time "{column.name}" has negative values, such as {lowest:g}. '
                'Correct them, or declare them as "missing_code".'
            )
    return times


def check_statuses_kept(time_name: str, event: Column, times: Vector, is_event: Mask) -> None:
    """Raise InputError if missing values would remove mainly the events or the censored samples."""
    has_time, is_censored = ~np.isnan(times), ~is_event & ~event.missing
    if not is_censored.any() and (count := int((has_time & event.missing).sum())) > 1:
        raise InputError(
            f'The event "{event.name}" is empty for {count:,} samples that have a time, and no '
            "sample is censored. Fill in their status, or remove their times."
        )
    for rows, other_rows in ((is_censored, is_event), (is_event, is_censored)):
        missing_count = int((rows & ~has_time).sum())
        other_fraction = (other_rows & ~has_time).sum() / max(other_rows.sum(), 1)
        if (
            missing_count > 1
            and other_rows.any()
            and missing_count / rows.sum() - other_fraction > MAX_MISSING_FRACTION_GAP
        ):
            raise InputError(
                f'The outcome "{time_name}" has no time for {missing_count:,} of the '
                f'{counted(int(rows.sum()), "sample")} whose "{event.name}" is '
                f"{_list_labels(event, rows)}, and leaving them out would bias the result. Give "
                'the times of the events as "outcome" and those of the censored samples as '
                '"censoring_time", or merge both into one column.'
            )


def describe_coding(event: Column, is_event: Mask) -> str:
    """Return which labels of `event` were read as the event, and which as censored."""
    text = f'"{event.name}" means the event if {_list_labels(event, is_event) or "none"}'
    if censored_labels := _list_labels(event, ~is_event & ~event.missing):
        text += f", and censored if {censored_labels}"
    return text


def _decode_status(label: str, column_name: str) -> bool | None:
    """Return whether `label` means the event; None if that is ambiguous."""
    code, word = _split_status(label)
    by_code, by_word = _BOOLEANS.get(code), _STATUSES.get(word)
    if by_word is not None:
        return by_word if code == word or by_code == by_word else None
    name = _WORD_BOUNDARY.sub(" ", column_name).casefold()
    if _NEGATED_NAME.search(name) or (_STATUS_NAME.search(name) and not code.isdigit()):
        return None
    return by_code


def _matches_value(label: str, event_value: str) -> bool:
    """Compare with the whole label, its code or its word. YAML reads `yes` as true, so 1 = yes."""
    expected = key(event_value)
    return any(
        _BOOLEANS.get(part, part) == _BOOLEANS.get(expected, expected)
        for part in (key(label), *_split_status(label))
    )


def _split_status(label: str) -> tuple[str, str]:
    """Return the code and the word of "1:DECEASED"; any other label is both."""
    coded = _CODED_STATUS.fullmatch(key(label))
    return (coded[1], coded[2]) if coded else (key(label), key(label))


def _list_labels(column: Column, rows: Mask) -> str:
    return quoted(sorted(set(compress(column.labels, rows))))
