"""What a finding could be instead, which only the user can judge."""

from collections.abc import Iterator

import numpy as np

from scca.arrays import Indices, correlations
from scca.data.names import key, title
from scca.evaluation.links import links
from scca.evaluation.selection import Selection
from scca.lanes import series
from scca.machine.limits import MIN_SAMPLES
from scca.messages.errors import listed
from scca.messages.notes import Note
from scca.results.results import Results

# The share of all scores' variance from which a column of the sheet is said to explain a pair.
EXPLAINS = 0.25
# From this share on, a column of labels is taken to be why neighbouring ids are alike.
SORTED_BY = 0.5
# A sample dominates a score if it holds this share of its variance, and 8 times an even share.
DOMINANT_SHARE = 0.25


def caveats(selection: Selection, results: Results) -> Iterator[Note]:
    """The notes that go beside the headline."""
    yield from _shared_level(selection)
    yield from _explained_pairs(selection, results)
    yield from _serial_scores(selection, results)
    yield from _dominant_samples(results)
    yield from results.model.describe_rare_classes()


def samples_apart(selection: Selection, other: Selection) -> Note:
    """They may be failed samples or a real subgroup, so `other` is the fit the other way."""
    kept = selection.settings.keep_extreme
    figures = f"{other.correlations[0]:.2f} (p = {other.p_value(1):.2g})"
    text = (
        f"Some samples stand apart in both tables, and were {'kept' if kept else 'left out'}. "
        f"{'Without' if kept else 'With'} them, the first pair correlates at {figures}"
    )
    cure = "" if kept else '. If they are real, set "keep_extreme"'
    names = [selection.data.samples[k] for k in selection.split.whole.apart]
    return Note("check", f"{text}{cure}. They are", names)


def _shared_level(selection: Selection) -> Iterator[Note]:
    whole = selection.split.whole
    data = selection.data
    levelled = [k for k, recipe in enumerate(whole.recipes) if recipe.transform.level == "adjusted"]
    for link in links(levelled):
        rows = data.having(link, whole.rows)
        if len(rows) < MIN_SAMPLES:
            continue
        r = correlations(*(whole.measures[k][1, rows, None] for k in link)).item()
        tables = (
            "the two tables" if len(data.tables) == 2 else listed(data.tables[k].name for k in link)
        )
        text = f"The samples' overall levels in {tables} correlate at {r:.2f}"
        if abs(r) * np.sqrt(len(rows)) < 2:
            yield Note("done", text)
            continue
        yield Note(
            "check",
            f"{text}. That may be shared depth or dilution, so it is no part of any pair. If it is "
            'real, set the transforms to "log"',
        )


def _explained_pairs(selection: Selection, results: Results) -> Iterator[Note]:
    declared = {key(confounder.name) for confounder in results.model.confounders}
    declared |= set(map(key, results.prediction.outcome.columns if results.prediction else ()))
    # The groups of a declared subject explain much, and are no nuisance to adjust for.
    data = selection.data
    if data.group_count < len(data.samples):
        declared |= {key(c.name) for c in data.columns if _same_parts(c.codes, data.groups)}
    shares = results.associations
    shares = shares.drop([name for name in shares.index if key(name) in declared])
    for pair in range(1, results.n_components + 1):
        least = shares[[f"{name}_{pair}" for name in results.profiles]].min(axis=1)
        if len(large := least[least >= EXPLAINS].sort_values(ascending=False)):
            text = (
                f"{results.noun.capitalize()} {pair} goes with the sample sheet, which explains "
                f"{large.iloc[0]:.0%} of its scores. If this is a batch or another nuisance, list "
                'it under "confounders"'
            )
            yield Note("check", text, list(large.index))


def _same_parts(first: Indices, second: Indices) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _serial_scores(selection: Selection, results: Results) -> Iterator[Note]:
    """The samples are in the order of their ids. Rows of one group are alike by declaration."""
    if selection.data.time or selection.split.clock:
        return
    rows = results.fitted_rows
    rows = rows[np.sort(np.unique(selection.data.groups[rows], return_index=True)[1])]
    # Ids often run through one class and then the next, which is no series.
    shares = results.associations.filter(
        [c.name for c in results.columns if c.numbers is None], axis=0
    )
    for pair in range(results.n_components):
        tables = (results.profiles[name] for name in results.taking_part[pair])
        if (shares.filter(regex=f"_{pair + 1}$").min(axis=1) >= SORTED_BY).any():
            continue
        scores = [np.nan_to_num(profile.scores[rows, pair : pair + 1]) for profile in tables]
        if series.are_serial([own - own.mean() for own in scores], rows.astype(float)):
            yield Note(
                "check",
                f"{results.noun.capitalize()} {pair + 1}'s scores are serially correlated in both "
                "tables, in the order of the sample ids. "
                'If the samples are a series in time, the test needs "time"',
            )
            return


def _dominant_samples(results: Results) -> Iterator[Note]:
    rows = results.fitted_rows
    for name, profile in results.profiles.items():
        for pair, shares in enumerate(
            np.nan_to_num(profile.scores[rows].T) ** 2 / len(rows), start=1
        ):
            if len(heavy := rows[np.flatnonzero(shares > max(DOMINANT_SHARE, 8 / len(rows)))]):
                score = f"{title(name)}'s score {pair}"
                text = f"One sample holds {shares.max():.0%} of the variance of {score}"
                yield Note("check", text, [results.samples[k] for k in heavy])
