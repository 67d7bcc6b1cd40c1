"""Tell where each file has its sample ids, by what the files share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

from scca.data.names import are_distinct, key, positions
from scca.io.reader.grid import Grid
from scca.io.reader.header_rows import HeaderRow
from scca.io.reader.known import FEATURE_ANNOTATION, FEATURE_IDS
from scca.io.reader.labels import is_counter_heading
from scca.io.reader.patterns import as_in_r, cut, suggest
from scca.messages.errors import InputError, quoted
from scca.messages.notes import Note
from scca.settings.tables import Source

# On a longer axis, only a file's likeliest ids are tried.
MANY_IDS = 100_000


@dataclass(frozen=True)
class Ids:
    """One reading of a file: its samples are `names`, in a `column` or, if None, in the header.

    `header_row` is the row of the header, unless it is the main one. If `is_long`, `names` are the
    levels of a long table's column.
    """

    source: Source
    column: int | None
    heading: str
    names: list[str]
    header_row: HeaderRow | None = None
    is_long: bool = False

    @cached_property
    def where(self) -> dict[str, int]:
        """Where each id stands, by its key."""
        found = positions(self.names)
        for name in FEATURE_ANNOTATION if self.column is None else ():
            found.pop(name, None)
        return found

    @property
    def place(self) -> str:
        """Where the ids are, in words."""
        if self.column is None:
            return self.header_row.location if self.header_row else "the header"
        return f"column {quoted([self.heading]) if self.heading else self.column + 1}"

    def __str__(self) -> str:
        names = [name for name in self.names if key(name) in self.where]
        # A header starts with annotation, so its samples show further on.
        shown = dict.fromkeys(names[:1] + names[len(names) // 2 :][:1] + names[-1:])
        return f"{self.place} of {self.source.file.name} ({quoted(shown) or 'empty'})"


# One reading of each file, and the keys that all of them have.
Match = tuple[tuple[Ids, ...], set[str]]


def readings(source: Source, grid: Grid, pattern: str | None) -> list[Ids]:
    """Where a table's samples could be, as far as the settings leave it open."""
    found = []
    id_columns = list(grid.labels)[: 1 if len(grid.rows) > MANY_IDS else None]
    has_header_ids = source.features_in != "columns"
    if table := grid.long_table:
        found += [
            Ids(source, column.index, column.heading, cut(column.names, pattern), is_long=True)
            for column in table.sample_columns
        ]
        # The row numbers of two long tables would match.
        id_columns = [
            k for k in id_columns if grid.rows and grid.heading(k) in table.wide_id_headings
        ]
        has_header_ids &= bool(grid.rows) and table.may_have_header_ids
    if source.features_in != "rows":
        for column in id_columns:
            names = cut(grid.names_in(column), pattern)
            found.append(Ids(source, column, grid.heading(column), names))
    rows: list[HeaderRow | None] = [None, *grid.header_rows] if has_header_ids else []
    if grid.id_row:
        found, rows = [], [grid.id_row]
    for row in rows:
        cells = row.cells if row else grid.columns
        header = ["" if k == grid.id_column else name for k, name in enumerate(cells)]
        found.append(Ids(source, None, "", cut(header, pattern), row))
    return found


def match_tables(tables: Sequence[Sequence[Ids]], sheet: Sequence[Ids] = ()) -> list[Ids]:
    """Of each table's readings, the one that agrees with the other tables and the sheet."""
    matches = _matches(tables)
    if not matches:
        if len(tables) > 2:
            return _in_turn(tables, sheet)
        raise _unmatched(tables)
    confirmed = [match for match in matches if any(_agree(match[1], ids) for ids in sheet)]
    if len(tables) == 1 and (named := [m for m in confirmed if not all(map(str.isdecimal, m[1]))]):
        return list(_choose(named)[0])
    if confirmed:
        # The sheet tells the axis only, because it may hold row numbers as well as ids.
        axes = set(map(_axes, confirmed))
        others = [m for m in matches if _axes(m) in axes and not any(m is c for c in confirmed)]
        return list(_choose(confirmed + others)[0])
    if len(tables) == 1 and not sheet:  # No other file tells a header's rows apart.
        matches = [match for match in matches if not match[0][0].header_row] or matches
    chosen = _choose(matches)
    if len(tables) > 1 and all(map(_names_features, chosen[0])):
        raise _unmatched(tables, chosen)
    _require_no_near_match(chosen, tables)
    return list(chosen[0])


def match_sheet(samples: Ids, sheet: Sequence[Ids]) -> Ids:
    """Of a sheet's readings, the one that holds the tables' samples."""
    if matches := _matches([[samples], sheet]):
        return _choose(matches)[0][1]
    likeliest = sorted(sheet, key=lambda ids: not are_distinct(ids.names))
    raise InputError(
        f"{sheet[0].source.file.name}: none of its ids is a sample of the tables. "
        f"{_advice([samples], likeliest)}"
    )


def respelt(ids: Ids, like: Ids) -> tuple[Ids, list[Note]]:
    """Give ids the spelling of `like` where the two differ only as R changes a heading."""
    spare = [name for name in like.names if name and key(name) not in ids.where]
    lone = [name for name in ids.names if name and key(name) not in like.where] if spare else []
    theirs, ours = ({as_in_r(name): name for name in names} for names in (spare, lone))
    changes = {
        ours[k]: theirs[k] for k in ours if k in theirs and k in map(key, (ours[k], theirs[k]))
    }
    if not changes or len(theirs) < len(set(spare)) or len(ours) < len(set(lone)):
        return ids, []
    text = f"Ids in {ids.source.file.name} were matched although R has changed their spelling"
    note = Note("check", text, [f"{old} = {new}" for old, new in changes.items()])
    return replace(ids, names=[changes.get(name, name) for name in ids.names]), [note]


def _in_turn(tables: Sequence[Sequence[Ids]], sheet: Sequence[Ids]) -> list[Ids]:
    """Where no sample is in every table, each is matched to any that has been matched already."""
    chosen: dict[int, Ids] = {}
    while len(chosen) < len(tables):
        options = [[chosen[k]] if k in chosen else file for k, file in enumerate(tables)]
        open_ = (
            e for e in combinations(range(len(tables)), 2) if len(chosen.keys() & e) == bool(chosen)
        )
        if not (ends := next((e for e in open_ if _matches([options[k] for k in e])), None)):
            lone = next(k for k in reversed(range(len(tables))) if k not in chosen)
            raise _unmatched([options[min(chosen, default=0)], options[lone]])
        chosen |= zip(ends, match_tables([options[k] for k in ends], sheet), strict=True)
    return [chosen[k] for k in range(len(tables))]


def _matches(files: Sequence[Sequence[Ids]]) -> list[Match]:
    """Every choice of readings that leaves ids in common; failing any, as R would spell them."""
    spellings: list[Callable[[Ids], set[str]]] = [
        lambda ids: set(ids.where),
        lambda ids: {as_in_r(name) for name in ids.names if name} - FEATURE_ANNOTATION,
    ]
    for keys in spellings:
        matches: list[Match] = [((ids,), keys(ids)) for ids in files[0]]
        for file in files[1:]:
            matches = [
                ((*chosen, ids), common)
                for ids, own in zip(file, map(keys, file), strict=True)
                for chosen, shared in matches
                if (common := shared & own)
            ]
        # A row of text may contain an id or two by chance.
        matches = [
            m for m in matches if len(m[1]) > 2 or not any(ids.header_row for ids in m[0])
        ] or matches
        if matches:
            break
    return matches


def _axes(match: Match) -> tuple[str | None, ...]:
    """For each file, its row of the header that has the ids, or None for a column."""
    return tuple(ids.place if ids.column is None else None for ids in match[0])


def _agree(shared: set[str], ids: Ids) -> bool:
    common = len(shared & ids.where.keys())
    return common > 2 and 2 * common >= min(len(shared), len(ids.names))


def _names_features(ids: Ids) -> bool:
    return ids.source.features_in == "auto" and key(ids.heading) in FEATURE_IDS


def _choose(matches: list[Match]) -> Match:
    """The best of the matches that are not slight. A rival that pairs other rows is an error."""
    most = max(len(shared) for _, shared in matches)

    def is_rival(match: Match) -> bool:
        # Two tables on the same genes may share more genes than samples.
        size, shortest = len(match[1]), min(len(ids.names) for ids in match[0])
        return size == most or (size > 2 and 2 * size >= min(most, shortest))

    def pairs(match: Match) -> set[tuple[int | None, ...]]:
        return {tuple(ids.where.get(name) for ids in match[0]) for name in match[1]}

    rivals = list(filter(is_rival, matches))
    if len(rivals) == 1:
        return rivals[0]
    best, *others = sorted(rivals, key=lambda match: (_merit(match), len(match[1])), reverse=True)
    for other in others:
        differing = [(a, b) for a, b in zip(best[0], other[0], strict=True) if a is not b]
        turned = [a.source for a, b in differing if (a.column is None) != (b.column is None)]
        if turned and all(source.name != "samples" for source in turned):
            settings = " and ".join(source.setting("features_in") for source in turned)
            raise _ambiguous(best[0], other[0], f"Set {settings} to rows or columns.")
        if any(a.column is None and a.source.id_column is not None for a, _ in differing):
            continue  # The setting names a cell of the main header, which is listed first.
        if len(best[0]) > 1 and _merit(other) == _merit(best) and not pairs(other) <= pairs(best):
            settings = " and ".join(a.source.setting("id_column") for a, _ in differing)
            raise _ambiguous(best[0], other[0], f"Set {settings}.")
    return best


def _merit(match: Match) -> tuple[bool, ...]:
    """Distinct ids beat repeated ones, and names beat numbers. Among numbers, headings decide."""
    chosen, shared = match
    are_names = not all(map(str.isdecimal, shared))
    headings = [ids.heading for ids in chosen if ids.column is not None]
    return (
        all(are_distinct(ids.names) for ids in chosen),
        are_names,
        not any(key(heading).lstrip("#") == "fid" for heading in headings),
        are_names or not any(map(is_counter_heading, filter(None, headings))),
        are_names or (len(chosen) == len(headings) and len(set(map(key, headings))) == 1),
    )


def _require_no_near_match(match: Match, tables: Sequence[Sequence[Ids]]) -> None:
    """Shared ids may be genes, with the samples on the other axis under longer barcodes."""
    others = [
        next((ids for ids in file if (ids.column is None) != (chosen.column is None)), None)
        for chosen, file in zip(match[0], tables, strict=True)
    ]
    crossing = [ids for ids in others if ids and len(ids.names) <= MANY_IDS]
    if len(crossing) < max(len(tables), 2) or any(map(_names_features, crossing)):
        return
    patterns, shared = suggest(crossing[0].names, crossing[1].names)
    # Any two numbered lists share their numbers.
    if patterns and not any(map(str.isdecimal, shared)):
        settings = " and ".join(ids.source.setting("features_in") for ids in crossing)
        cure = f"Set {settings} to rows or columns and, for the second, "
        cure += f"\"id_pattern\" to '{patterns[0]}'."
        raise _ambiguous(match[0], crossing, cure)


def _ambiguous(first: Sequence[Ids], second: Sequence[Ids], cure: str) -> InputError:
    one, other = (" with ".join(map(str, reading)) for reading in (first, second))
    return InputError(f"The sample ids are ambiguous: they could be {one}, or {other}. {cure}")


def _unmatched(tables: Sequence[Sequence[Ids]], features: Match | None = None) -> InputError:
    first = tables[0]
    second = next((file for file in tables[1:] if not _matches([first, file])), tables[-1])
    names = " and ".join(file[0].source.file.name for file in (first, second))
    advice = _advice(*([i for i in f if not _names_features(i)] or f for f in (first, second)))
    if features:
        setting = " and ".join(ids.source.setting("features_in") for ids in features[0])
        advice += f" If {features[0][0]} holds samples, set {setting} to columns."
    return InputError(f"{names} have no shared sample ids. {advice}")


def _advice(first: Sequence[Ids], second: Sequence[Ids]) -> str:
    """Quote the likeliest ids of two files, with the setting that would match them."""
    likely = (
        [ids for k, ids in enumerate(f) if k < 5 or ids.column is None] for f in (first, second)
    )
    tried = [(suggest(a.names, b.names), a, b) for a, b in product(*likely)]
    (patterns, _), a, b = max(
        tried, key=lambda t: (not all(map(str.isdecimal, t[0][1])), len(t[0][1]))
    )
    if patterns:
        choices = " or ".join(f"'{pattern}'" for pattern in patterns)
        return f'The likeliest are {a} and {b}. To match them, set "id_pattern" to {choices}.'
    shown = [
        ids for file in (first, second) for ids in file if ids is file[0] or ids.column is None
    ]
    settings = " or ".join(dict.fromkeys(ids.source.setting("id_column") for ids in shown))
    return (
        f"The likeliest are {'; '.join(map(str, shown))}. Give samples the same ids, cut them to "
        f'a common part with "id_pattern", or set {settings}.'
    )
