"""The results in plain sentences."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from scca.data.names import title
from scca.evaluation.alignment import REPRODUCIBLE
from scca.evaluation.links import joined
from scca.evaluation.permutation import MOST_ROWS
from scca.evaluation.significance import LEVEL
from scca.messages.errors import counted, listed
from scca.preparation.transforms import COMPOSITIONAL
from scca.results.prediction import CONFOUNDERS, Prediction
from scca.results.results import Results

LIBRARIES = ("scca", "numpy", "scipy", "numba", "pandas", "snakemake")
MEASURES = {
    "balanced_error": "balanced error",
    "auc": "AUC",
    "r_squared": "R²",
    "c_index": "C-index",
}


def number(value: float, form: str = ".2f") -> str:
    """A figure, or a dash where there is none."""
    return "–" if np.isnan(value) else format(float(value), f"z{form}").replace("-", "−")


def share(value: float) -> str:
    """A percentage. A few features of a wide table hold a small share of it, but not 0%."""
    return "under 1%" if value < 0.005 else f"{value:.0%}"


def p_text(value: float) -> str:
    """Far in its tail, a p-value's exact size rests on approximations and is not shown."""
    if np.isnan(value):
        return "–"
    return "p < 0.0001" if value < 1e-4 else f"p = {number(value, '.2g')}"


def finding(results: Results) -> str:
    """The sentence that the report opens with: whether the tables are associated.

    Whether the outcome is predicted is a separate claim, which `prediction` states.
    """
    n, noun = len(results.samples), results.noun
    subject = "the table and the outcome" if len(results.profiles) == 1 else "the tables"
    if results.finding == "too few samples":
        correlation = results.heldout_correlation[0]
        seen = (
            f" The first {noun} correlates at {number(correlation)} on held-out samples, untested."
        )
        seen = "" if np.isnan(correlation) or results.prediction else seen
        return f"There are too few samples ({n:,}) to tell whether {subject} are associated.{seen}"
    if results.prediction:
        return _describe_association_with_outcome(results, subject)
    if results.finding == "no association":
        first = f"the first {noun} correlates at {_strength(results, 1)}"
        return f"No association was found in {n:,} samples: {first}."
    doubt = "" if results.heldout_interval[0, 0] > 0 else " Its strength is very uncertain."
    return (
        f"The tables are associated: in {n:,} samples, {_describe_components(results)}"
        f"{', which' if results.n_components == 1 else '; the first'} correlates at "
        f"{_strength(results, 1)}.{doubt}{_describe_unused_tables(results)}"
        f"{describe_dense_components(results)}"
    )


def _describe_association_with_outcome(results: Results, subject: str) -> str:
    """The first component may only follow the outcome, so its figures cannot stand for tables."""
    test = f"{len(results.samples):,} samples, {p_text(results.association_p_value)}"
    is_lone_table = len(results.profiles) == 1
    if results.finding == "no association":
        text = f"No association was found between {subject} ({test})."
    else:
        text = f"{subject.capitalize()} are associated{' with each other' * (not is_lone_table)}"
        text += f" ({test})."
    if not results.n_components:
        return text
    text += f" {_describe_components(results)}"
    if results.finding == "no association":
        follows_outcome = not is_lone_table and results.members[-1].any()
        text += " with the outcome" * bool(follows_outcome)
    elif link := _find_first_table_link(results):
        text += f"; in component {link[0]}, {_describe_link(link[1])}"
    return f"{text}.{_describe_unused_tables(results)}{describe_dense_components(results)}"


def _find_first_table_link(results: Results) -> tuple[int, pd.Series] | None:
    """Return the first component in which two tables agree, and the row of its strongest two."""
    for pair in range(1, results.n_components + 1):
        links = _get_table_links(results, pair)
        if len(links := links[links.p_value <= LEVEL]):
            return pair, links.iloc[links.heldout_correlation.argmax()]
    return None


def _get_table_links(results: Results, pair: int) -> pd.DataFrame:
    if not results.link_figures:
        return pd.DataFrame(columns=["p_value"], dtype=float)
    links = results.agreement
    return links[(links.index == pair) & links.other.isin(list(results.profiles))]


def _describe_link(link: pd.Series) -> str:
    return (
        f"{title(link.table)} and {title(link.other)} correlate at "
        f"{number(link.heldout_correlation)} on held-out samples (95% interval "
        f"{number(link.interval_low)} to {number(link.interval_high)})"
    )


def _describe_components(results: Results) -> str:
    """`48 features of X and 17 of Y form 3 pairs, 2 of them significant`."""
    kept, passed = results.n_components, int(np.cumprod(results.p_value <= LEVEL).sum())
    counts = {name: len(own.used) for name, own in results.model.tables.items() if len(own.used)}
    return (
        f"{_features(counts)} form{'s' * (sum(counts.values()) == 1)} {counted(kept, results.noun)}"
        f"{'' if passed == kept else f', {passed} of them significant'}"
    )


def _describe_unused_tables(results: Results) -> str:
    unused = [title(name) for name, fitted in results.model.tables.items() if not len(fitted.used)]
    return f" No {results.noun} has features of {listed(unused)}." if unused else ""


def describe_dense_components(results: Results) -> str:
    """Name the components that are dense, by table, after a space; empty if there is none."""
    pairs_by_tables: dict[tuple[str, ...], list[int]] = {}
    for pair, names in enumerate(results.dense_tables, start=1):
        if names:
            pairs_by_tables.setdefault(tuple(names), []).append(pair)
    return "".join(
        f" {results.noun.capitalize()}{'s' * (len(pairs) > 1)} {listed(pairs)} "
        f"{'are' if len(pairs) > 1 else 'is'} dense in {listed(map(title, names))}: every usable "
        "feature has a weight."
        for names, pairs in pairs_by_tables.items()
    )


def prediction(found: Prediction) -> str:
    """How well the outcome is predicted."""
    name, first = found.outcome.name, found.table.iloc[0]
    if np.isnan(first.value):
        return f"There are too few samples to tell how well {name} is predicted."
    subject = "The outcome" if name == "outcome" else f"The outcome, {name},"
    verdict = "is predicted" if found.p_value <= LEVEL else "is not predicted better than by chance"
    test = "untested" if np.isnan(found.p_value) else p_text(found.p_value)
    return (
        f"{subject} {'may be predicted' if np.isnan(found.p_value) else verdict}: the "
        f"{MEASURES[first.measure]} is {number(first.value)} on held-out samples (95% interval "
        f"{number(first.interval_low)} to {number(first.interval_high)}, {test})."
        f"{_describe_confounders_alone(found)}"
    )


def _describe_confounders_alone(found: Prediction) -> str:
    """Quote the first measure for the confounders alone, after a space; empty without one."""
    if CONFOUNDERS not in found.figures or np.isnan(value := found.figures[CONFOUNDERS][0, 0]):
        return ""
    return f" From the confounders alone, it is {number(value)}."


def component(results: Results, pair: int) -> str:
    """What a component joins, and how strongly."""
    tables = results.taking_part[pair - 1]
    sizes = {name: results.count_weights(name, pair) for name in tables}
    shares = listed(
        f"{share(results.profiles[name].variance_share[pair - 1])} of {title(name)}"
        for name in tables
    )
    strength = f"It correlates at {_strength(results, pair)}."
    if steered := bool(results.prediction and results.members[-1, pair - 1]):
        strength = _describe_steered_strength(results, pair)
    return (
        f"It joins {_features(sizes)}{', and follows the outcome' if steered else ''}. "
        f"{strength} Its scores explain {shares}, by variance."
    )


def _describe_steered_strength(results: Results, pair: int) -> str:
    """The component's p-value includes the outcome, so it is no test of its tables' correlation."""
    if len(results.taking_part[pair - 1]) == 1:
        return f"It correlates with the outcome at {_strength(results, pair)}."
    p_value = joined(_get_table_links(results, pair).p_value)
    verdict = "" if p_value <= LEVEL else " That is no evidence that they agree with each other."
    return f"Its tables correlate at {_strength(results, pair, p_value)}.{verdict}"


def _strength(results: Results, pair: int, p_value: float | None = None) -> str:
    low, high = map(number, results.heldout_interval[pair - 1])
    return (
        f"{number(results.heldout_correlation[pair - 1])} on held-out samples (95% interval {low} "
        f"to {high}, {p_text(results.p_value[pair - 1] if p_value is None else p_value)})"
    )


def joint_pairs(results: Results) -> list[list[int]]:
    """The sets of pairs, numbered from 1, that are identified only together."""
    sets = [np.flatnonzero(results.together == label) + 1 for label in np.unique(results.together)]
    return [pairs.tolist() for pairs in sets if len(pairs) > 1]


def reproducibility(results: Results, pair: int) -> str:
    """How far the folds found this same pair."""
    if np.isnan(value := results.reproducibility[pair - 1]):
        return ""
    text = f"Its reproducibility over the folds is {number(value)}."
    for pairs in joint_pairs(results):
        if pair in pairs:
            names = f"{results.noun.capitalize()}s {listed(pairs)}"
            return (
                f"{text} {names} are identified only together: the folds find the same "
                "signal, and divide it differently. Read their features as one set."
            )
    if value < REPRODUCIBLE and results.dense_tables[pair - 1]:
        text += f" The folds found rather different {results.noun}s."
    elif value < REPRODUCIBLE:
        text += f" The folds found rather different {results.noun}s, so its list is one of several."
    return text


def q_text(value: float) -> str:
    """A q-value, as `p_text` shows a p-value."""
    return "< 0.0001" if value < 1e-4 else number(value, ".2g")


def replication(pairs: pd.DataFrame) -> list[str]:
    """One line for each pair, on new samples."""
    lines = []
    for pair, row in pairs.iterrows():
        name = (
            f"Component {pair}, {row.table} and {row.other}" if "table" in row else f"Pair {pair}"
        )
        lines.append(
            f"{name}: too few new samples to test it."
            if np.isnan(row.p_value)
            else f"{name}: correlation {number(row.correlation)} (95% interval "
            f"{number(row.interval_low)} to {number(row.interval_high)}, {p_text(row.p_value)})."
        )
    return lines


def performance(figures: pd.DataFrame) -> list[str]:
    """One line for each measure of the predictions, on new samples."""
    return [
        f"The {MEASURES[str(name)]} is {number(row.value)} (95% interval "
        f"{number(row.interval_low)} to {number(row.interval_high)})."
        for name, row in figures.dropna().iterrows()
    ]


def versions() -> dict[str, str]:
    """The versions of what made the results."""
    return {name: version(name) for name in LIBRARIES}


def methods(results: Results, settings: Mapping[str, Any]) -> str:
    """A paragraph for a paper."""
    kept = _features(
        {name: len(fitted.recipe.kept) for name, fitted in results.model.tables.items()}
    )
    rank = f"The rank was set to {settings['rank']}"
    if settings["rank"] == "auto":
        rank = f"Pairs were kept, up to {settings['max_rank']}, until one failed at level {LEVEL}"
    return (
        f"Sparse canonical correlation analysis was run with scca {version('scca')} (method "
        f"{settings['method']}) on {counted(len(results.samples), 'sample')}, with "
        f"{kept} after "
        f"filtering. The model ({results.candidate}) was chosen by "
        f"{results.folds.max() + 1}-fold cross-validation with seed {settings['seed']}. Held-out "
        "correlations are means over the folds of models that were prepared, tuned and fitted "
        "without them. Each pair was tested for what it adds to the pairs before it, by a "
        "one-sided rank test of its held-out scores, pooled over the folds with its variance "
        f"doubled. With up to {MOST_ROWS} independent samples, the first pair shared its level "
        f"with a permutation test of the whole tables. {rank}. Features were tested against the "
        "other table's held-out scores, with Benjamini–Hochberg q-values within each pair "
        f"and table.{_further_methods(results)}"
    )


def _further_methods(results: Results) -> str:
    text = ""
    transforms = {name: own.recipe.transform.name for name, own in results.model.tables.items()}
    if normalised := [title(name) for name, own in transforms.items() if own in COMPOSITIONAL]:
        text += (
            f" In {listed(normalised)}, the median of the features' slopes was subtracted from "
            "each slope before its test, as normalisation passes a change of some on to all others."
        )
    if len(results.block_names) > 2:
        text += (
            " Each pair was a component of several tables, and the tests between each two of them "
            "were joined by Simes's rule. A table kept its features only where its tests passed."
        )
    if results.prediction:
        text += (
            f" The outcome, {results.prediction.outcome.name}, counted as one more table, with "
            f"weight {results.outcome_weight:g}, and the folds were stratified by it. It was "
            "predicted by a penalised regression on the joined tables, calibrated on held-out "
            "samples. Each feature was also tested against the outcome, with Benjamini–Hochberg "
            "q-values within each table."
        )
    if results.prediction and len(results.profiles) > 1:
        text += " The tables' association was tested apart, on the pairings of two tables alone."
    return text


def _features(counts: Mapping[str, int]) -> str:
    """`48 features of X and 17 of Y`."""
    (name, count), *others = counts.items()
    rest = (f"{count:,} of {title(name)}" for name, count in others)
    return listed([f"{counted(count, 'feature')} of {title(name)}", *rest])
