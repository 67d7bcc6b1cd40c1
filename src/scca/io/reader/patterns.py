"""Ids that stand for the same sample but are spelt differently."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from scca.data.names import key

# Enough ids to tell a pattern by.
MOST_IDS = 1000
_BREAK = re.compile(r"[\W_]")


def cut(names: list[str], pattern: str | None) -> list[str]:
    """What the pattern's groups match, or all that it matches. Other names stay as they are."""
    if not pattern:
        return names
    matches = map(re.compile(pattern).search, names)
    parts = ("-".join(filter(None, m.groups())) or m[0] if m else "" for m in matches)
    return [part or name for part, name in zip(parts, names, strict=True)]


def as_in_r(name: str) -> str:
    """The key of a name once R has made a heading of it: 10-A becomes X10.A."""
    return key(re.sub(r"[^\w.]", ".", f"X{name}" if name[:1].isdigit() else name))


def suggest(first: Sequence[str], second: Sequence[str]) -> tuple[list[str], list[str]]:
    """The `id_pattern` under which two lists share most ids, if they then share half; and those.

    A header with several measures of each sample gets a pattern for each.
    """
    lists = [sorted(filter(None, names))[:MOST_IDS] for names in (first, second)]

    def shared(pattern: str) -> list[str]:
        one, other = ({key(name) for name in cut(names, pattern)} for names in lists)
        return sorted(one & other)

    found = {pattern: shared(pattern) for names in lists for pattern in _patterns(names)}
    best = max(found.values(), key=len, default=[])
    if len(best) < 3 or 2 * len(best) < min(map(len, lists)):
        return [], []
    patterns, taken = [], set[str]()
    for pattern in (pattern for pattern, ids in found.items() if ids == best):
        picked = set(filter(re.compile(pattern).search, chain(*lists)))
        if taken.isdisjoint(picked):
            patterns.append(pattern)
            taken |= picked
    return patterns, best


def _patterns(names: list[str]) -> Iterator[str]:
    """Remove a start or an end that many names have, or cut where their parts meet."""
    breaks = [(name, m.start()) for name in names for m in _BREAK.finditer(name, 1, 200)]

    def common(items: Iterator[str], most: int) -> list[str]:
        counts = Counter(items)
        ranked = sorted(counts, key=lambda item: (-counts[item], -len(item)))
        return [item for item in ranked[:most] if counts[item] > 2]

    starts = [_literal(start) for start in common((name[: k + 1] for name, k in breaks), 20)]
    ends = [_literal(end) for end in common((name[k:] for name, k in breaks), 3)]
    yield from (f"^{start}(.+)" for start in starts)
    yield from (f"^{start}(.+){end}$" for end in ends for start in ["", *starts[:2]])
    yield from sorted(common((f"^.{{{k}}}" for _, k in breaks), 8), key=lambda p: (len(p), p))
    yield from (f"^(.+?){_literal(mark)}" for mark in common((name[k] for name, k in breaks), 2))
    if any("/" in name for name in names):
        yield r"([^/]+?)\.[^/]*$"
    # A word before a number, and the zeros that a spreadsheet drops.
    words = (word[0] for name in names if (word := re.match(r"[^\W\d]+(?=\d)", name)))
    yield from (f"^{word}0*(.+)" for word in common(words, 1))
    yield from ("^0*(.+)", r"^(\D+)0*(\d+)$")


def _literal(text: str) -> str:
    return re.escape(text).replace("\\ ", " ").replace("\\-", "-")
