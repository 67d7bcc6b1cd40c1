"""When two ids are the same, and the order that ids are put in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from scca.arrays import Indices

_DIGITS = re.compile(r"\d+")


def key(name: str) -> str:
    """Ids match whatever their case, surrounding space and Unicode form; 7.0 matches 7."""
    folded = unicodedata.normalize("NFC", name.strip()).casefold()
    return folded[:-2] if folded.endswith(".0") and folded[:-2].isdigit() else folded


def positions(names: Sequence[str]) -> dict[str, int]:
    """Where each id stands, by its key."""
    return {key(name): position for position, name in enumerate(names) if name}


def match_labels(labels: Sequence[str], levels: Sequence[str]) -> Indices:
    """Return each label's index in `levels`, or −1 if it has none.

    An exact match is preferred. A match by `key` counts only if just one level has that key.
    """
    exact = {level: index for index, level in enumerate(levels)}
    ambiguous = set(repeated([key(level) for level in levels]))
    by_key = {name: index for name, index in positions(levels).items() if name not in ambiguous}
    return np.array([exact.get(label, by_key.get(key(label), -1)) for label in labels], np.int64)


def all_names(lists: Iterable[Sequence[str]]) -> list[str]:
    """Every id of some lists once, as it is first spelt."""
    found: dict[str, str] = {}
    for name in chain.from_iterable(lists):
        found.setdefault(key(name), name)
    return list(found.values())


def name_order(names: Sequence[str]) -> Indices:
    """The one order of named samples and features: by name, with 2 before 10."""
    keys = [(_DIGITS.sub(lambda run: run[0].zfill(20), key(name)), name) for name in names]
    return np.array(sorted(range(len(names)), key=keys.__getitem__), np.int64)


def repeated(names: Sequence[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


def made_distinct(names: Sequence[str]) -> list[str]:
    """The second "Glc" becomes "Glc (2)"."""
    taken, seen, distinct = set(names), Counter[str](), []
    if len(taken) == len(names):
        return list(names)
    for name in names:
        seen[name] += 1
        new = name
        while seen[name] > 1 and (new := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        distinct.append(new)
    return distinct


def are_distinct(names: Sequence[str]) -> bool:
    """Whether names tell their rows apart, but for a few slips."""
    filled = list(filter(None, names))
    return 2 * len(filled) > len(names) and len(set(filled)) >= 0.9 * len(filled)


def title(name: str) -> str:
    """A table's name in a sentence, where x and y are capitals."""
    return name.upper() if name in ("x", "y") else name
