"""All that an analysis found, and its tables: what `scca.evaluate` and the report share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.data.metadata import Column
from scca.data.names import repeated
from scca.evaluation.discoveries import q_values
from scca.evaluation.links import joined, links
from scca.evaluation.significance import LEVEL
from scca.messages.errors import InputError, counted
from scca.messages.notes import Note
from scca.model.model import Model
from scca.results.associations import explained_shares
from scca.results.prediction import Prediction, prediction_table
from scca.results.profiles import Profile, evenly_spaced

# A table of up to this many features is a list that can be read, even if all have a weight.
MAX_LIST_LENGTH = 100


@dataclass(frozen=True, repr=False)
class Results:
    """A model with its assessment, and tables of the pairs, features and samples.

    A figure has one entry for each pair, or for the first if none was kept. NaN marks what cannot
    be told.

    Attributes:
        leading_correlations: between the `Profile.leading` features of all tables, in their order.
        members: which blocks take part in which pair, of shape (blocks, pairs).
        link_figures: the columns of `agreement`, each of shape (links, pairs).
        together: a number for each pair, shared by pairs that are identified only together.
        outcome_weight: what the outcome counted for in the components.
        candidate_sizes: the lists' lengths, of shape (tables, candidates, pairs).
        candidate_correlations: held-out correlations, of shape (candidates, pairs).
        chosen: which candidate each pair is from.
    """

    model: Model
    heldout_correlation: Vector
    heldout_interval: Matrix
    heldout_spearman: Vector
    p_value: Vector
    training_correlation: Vector
    baseline_correlation: Vector
    reproducibility: Vector
    together: Indices
    converged: bool
    profiles: dict[str, Profile]
    leading_correlations: Matrix
    members: Mask
    link_figures: dict[str, Matrix]
    prediction: Prediction | None
    candidate_labels: list[str]
    outcome_weight: float
    candidate_sizes: Indices
    candidate_correlations: Matrix
    chosen: Indices
    samples: list[str]
    fitted_rows: Indices
    folds: Indices
    columns: list[Column]
    remarks: list[str]
    notes: list[Note]
    losses: dict[str, float]

    @property
    def n_components(self) -> int:
        """The number of pairs that were kept."""
        return self.model.n_components

    @property
    def noun(self) -> str:
        """A component of just two tables is called a pair."""
        return "pair" if self.model.is_pair else "component"

    @property
    def drawn_rows(self) -> Indices:
        """The samples that a heat map shows."""
        return evenly_spaced(self.fitted_rows)

    @property
    def network(self) -> pd.DataFrame:
        """The correlation of each two listed features of different tables, the strongest first.

        A name that two tables have is followed by its table's, since Cytoscape merges equal names.
        """
        nodes = []
        for name, fitted in self.model.tables.items():
            names = fitted.names
            nodes += [(name, names[j]) for j in fitted.positions[self.profiles[name].leading]]
        twice = set(repeated([feature for _, feature in nodes]))
        tables = np.array([table for table, _ in nodes], object)
        features = np.array([f"{f} ({table})" if f in twice else f for table, f in nodes], object)
        i, j = np.nonzero(np.triu(tables[:, None] != tables))
        edges = {
            "target": features[j],
            "correlation": self.leading_correlations[i, j],
            "source_table": tables[i],
            "target_table": tables[j],
        }
        table = pd.DataFrame(edges, pd.Index(features[i], name="source"))
        return table.sort_values("correlation", key=lambda r: -r.abs().round(9), kind="stable")

    @property
    def block_names(self) -> list[str]:
        """The tables' names, and then the outcome's."""
        return [*self.profiles, *([self.prediction.outcome.name] if self.prediction else [])]

    @property
    def taking_part(self) -> list[list[str]]:
        """For each pair, the tables that have features in it."""
        return [list(compress(self.profiles, column)) for column in self.members.T]

    @cached_property
    def dense_tables(self) -> list[list[str]]:
        """For each pair, the tables of over 100 usable features that all have a weight in it."""
        dense_tables: list[list[str]] = [[] for _ in range(self.n_components)]
        for name, fitted in self.model.tables.items():
            usable_weights = fitted.kept_weights[fitted.recipe.scale > 0]
            if len(usable_weights) > MAX_LIST_LENGTH:
                for pair_index in np.flatnonzero(usable_weights.all(axis=0)):
                    dense_tables[pair_index].append(name)
        return dense_tables

    def count_weights(self, name: str, pair: int) -> int:
        """Return the number of a table's features with a weight in a pair (from 1)."""
        return int(np.count_nonzero(self.model.tables[name].kept_weights[:, pair - 1]))

    @property
    def agreement(self) -> pd.DataFrame:
        """For each pair, the held-out correlation of each two tables that take part, and its test.

        The outcome counts as a table. It is empty for just two tables, whose figures `pairs` has.
        """
        names = self.block_names
        rows = [
            (
                k + 1,
                names[i],
                names[j],
                *(values[place, k] for values in self.link_figures.values()),
            )
            for k in range(self.n_components if self.link_figures else 0)
            for place, (i, j) in enumerate(links(range(len(names))))
            if self.members[[i, j], k].all()
        ]
        return pd.DataFrame(rows, columns=["pair", "table", "other", *self.link_figures]).set_index(
            "pair"
        )

    @property
    def heldout_predictions(self) -> pd.DataFrame:
        """Each sample's outcome, and its prediction by the model that was fitted without it."""
        if self.prediction is None:
            raise InputError("There are no predictions without an outcome.")
        outcome, values = self.prediction.outcome, self.prediction.held_out
        table = prediction_table(self.samples, outcome.classes, outcome.kind, values)
        table.insert(0, "observed", outcome.labels if outcome.classes else outcome.values)
        if outcome.kind == "time":
            table.insert(1, "event", np.where(outcome.known, outcome.events, np.nan))
        return table.assign(fold=self.folds + 1)

    @property
    def association_p_value(self) -> float:
        """The test that the tables are associated with each other; a lone table, with the outcome.

        It is never below the first pair's p-value, which decides whether any pair is kept.
        """
        if self.prediction is None:
            return float(self.p_value[0])
        if len(self.profiles) == 1:
            return self.prediction.p_value
        p_values = np.array([profile.association_p_values for profile in self.profiles.values()])
        return float(
            np.maximum(joined(p_values[np.triu_indices_from(p_values, 1)]), self.p_value[0])
        )

    @property
    def finding(self) -> Literal["association", "no association", "too few samples"]:
        """What `association_p_value` says. Tables that only predict the outcome have none."""
        if np.isnan(p_value := self.association_p_value):
            return "too few samples"
        return "association" if p_value <= LEVEL else "no association"

    @property
    def outcome_finding(self) -> Literal["predicted", "not predicted", "too few samples"] | None:
        """What the test of the held-out predictions says; None without an outcome."""
        if self.prediction is None:
            return None
        if np.isnan(self.prediction.p_value):
            return "too few samples"
        return "predicted" if self.prediction.p_value <= LEVEL else "not predicted"

    @property
    def pairs(self) -> pd.DataFrame:
        """One row for each pair, or for the first if none was kept."""
        shown, (low, high) = len(self.p_value), self.heldout_interval.T
        table = {
            "pair": np.arange(1, shown + 1),
            "heldout_correlation": self.heldout_correlation,
            "interval_low": low,
            "interval_high": high,
            "heldout_spearman": self.heldout_spearman,
            "p_value": self.p_value,
            "training_correlation": self.training_correlation,
            "baseline_correlation": self.baseline_correlation,
        }
        for name, profile in self.profiles.items():
            table[f"{name}_variance_share"] = pd.Series(profile.variance_share)
        table["reproducibility"] = self.reproducibility
        return pd.DataFrame(table, index=range(shown)).set_index("pair")

    @property
    def candidate(self) -> str:
        """The label of the candidate, or candidates, that the pairs are from."""
        return ", ".join(dict.fromkeys(self.candidate_labels[k] for k in self.chosen))

    @property
    def candidates(self) -> pd.DataFrame:
        """For each pair and candidate, the lists' lengths and the held-out correlation."""
        pair, index = np.indices(self.candidate_correlations.T.shape).reshape(2, -1)
        sizes = zip(self.profiles, self.candidate_sizes, strict=True)
        table = {
            "candidate": np.array(self.candidate_labels)[index],
            **{f"{name}_features": own[index, pair] for name, own in sizes},
            "heldout_correlation": self.candidate_correlations[index, pair],
            "chosen": (self.chosen[pair] == index).astype(int),
        }
        return pd.DataFrame(table, pd.Index(pair + 1, name="pair"))

    def features(self, name: str) -> pd.DataFrame:
        """Each feature of a table: its weights, loadings, stability, mean, SD and q-values.

        If the preparation dropped any, `drop_reason` and `drop_threshold` say why.
        """
        return self._features[name].copy()

    @cached_property
    def _features(self) -> dict[str, pd.DataFrame]:
        return {name: self._feature_table(name) for name in self.profiles}

    def _feature_table(self, name: str) -> pd.DataFrame:
        fitted, profile = self.model.tables[name], self.profiles[name]
        columns = {
            **numbered("weight", fitted.weights),
            **numbered("loading", fitted.spread(profile.loadings, np.nan)),
            **numbered("cross_loading", fitted.spread(profile.cross_loadings, np.nan)),
            "selection_frequency": fitted.spread(profile.frequency),
            "mean": fitted.spread(fitted.recipe.mean, np.nan),
            "sd": fitted.spread(fitted.recipe.scale, np.nan),
            **numbered("heldout_loading", fitted.spread(profile.heldout_loadings, np.nan)),
            **numbered("q_value", fitted.spread(profile.q_values, np.nan)),
            **numbered("frequency", fitted.spread(profile.pair_frequency)),
            **self._build_outcome_columns(name),
            **self._build_drop_columns(name),
        }
        return pd.DataFrame(columns, index=pd.Index(fitted.names, name="feature"))

    def _build_drop_columns(self, name: str) -> dict[str, np.ndarray]:
        if not self.profiles[name].dropped:
            return {}
        feature_count = len(self.model.tables[name].names)
        reasons, thresholds = np.full(feature_count, None, object), np.full(feature_count, np.nan)
        for dropped in self.profiles[name].dropped:
            reasons[dropped.feature_indices] = dropped.reason
            thresholds[dropped.feature_indices] = dropped.threshold
        return {"drop_reason": reasons, "drop_threshold": thresholds}

    def _build_outcome_columns(self, name: str) -> dict[str, np.ndarray]:
        fitted, tests = self.model.tables[name], self.profiles[name].outcome_tests
        if tests is None or self.prediction is None:
            return {}
        q = q_values(tests.p_values[:, None], np.array([self.prediction.p_value]))[:, 0]
        columns = {
            "outcome_correlation": fitted.spread(tests.correlations, np.nan),
            "q_value_outcome": fitted.spread(q, np.nan),
        }
        if classes := self.prediction.outcome.classes:
            labels = np.full(len(fitted.names), None, object)
            labels[fitted.positions] = np.array(classes, object)[tests.class_indices]
            return columns | {"outcome_class": labels}
        return columns

    def discoveries(self, name: str, pair: int | Literal["outcome"]) -> pd.DataFrame:
        """A table's features with q ≤ 0.05, the strongest first.

        `pair` is a pair's number (from 1), or "outcome" for the features that predict the outcome.
        """
        if pair != "outcome":
            table, strength = self._of_pair(name, pair), "heldout_loading"
        elif self.prediction:
            table, strength = self._features[name].filter(like="outcome"), "outcome_correlation"
            table = table.rename(columns={"q_value_outcome": "q_value"})
        else:
            raise InputError('discoveries(…, "outcome") needs an analysis with an outcome.')
        found = table[table.q_value <= LEVEL]
        return found.sort_values(strength, key=abs, ascending=False, kind="stable")

    def signature(self, name: str, pair: int) -> pd.DataFrame:
        """A table's features with a weight in a pair, the largest first, and their stand-ins."""
        fitted, table = self.model.tables[name], self._of_pair(name, pair)
        table = table[table.weight != 0]
        stand_ins: dict[str, list[str]] = {feature: [] for feature in table.index}
        rows, names = self.profiles[name].near_duplicates, fitted.names
        for listed, other in fitted.positions[rows[rows[:, 0] == pair - 1, 1:]]:
            stand_ins[names[listed]].append(names[other])
        table = table.assign(stand_ins=pd.Series(stand_ins, dtype=object))
        return table.sort_values("weight", key=abs, ascending=False, kind="stable")

    def _of_pair(self, name: str, pair: int) -> pd.DataFrame:
        if not 1 <= pair <= self.n_components:
            raise InputError(f"There is no pair {pair}: {counted(self.n_components, 'pair')} kept.")
        table = self._features[name].filter(regex=f"_{pair}$")
        return table.rename(columns=lambda column: column.removesuffix(f"_{pair}"))

    @property
    def x_features(self) -> pd.DataFrame:
        """The `features` of the first table."""
        return self.features(next(iter(self.profiles)))

    @property
    def y_features(self) -> pd.DataFrame:
        """The `features` of the second table."""
        return self.features([*self.profiles][1])

    @property
    def scores(self) -> pd.DataFrame:
        """Each sample's scores under the final model."""
        return score_table(self.samples, {name: p.scores for name, p in self.profiles.items()})

    @property
    def heldout_scores(self) -> pd.DataFrame:
        """Each sample's fold, and its scores under the model that was fitted without that fold."""
        scores = {name: profile.held_out for name, profile in self.profiles.items()}
        return score_table(self.samples, scores).assign(fold=self.folds + 1)

    @cached_property
    def associations(self) -> pd.DataFrame:
        """The share of each score's variance that each column of the sample sheet explains."""
        rows, shares = self.fitted_rows, {}
        for column in self.columns:
            own = [
                explained_shares(p.scores[rows], column.take(rows)) for p in self.profiles.values()
            ]
            shares[column.name] = np.ravel(own, order="F")
        table = pd.DataFrame.from_dict(shares, "index", float, self.scores.columns)
        return table.dropna(how="all").rename_axis("column")


def numbered(prefix: str, values: Matrix) -> dict[str, Vector]:
    """Columns `prefix_1`, `prefix_2`, …"""
    return {f"{prefix}_{k}": column for k, column in enumerate(values.T, start=1)}


def score_table(samples: Sequence[str], scores: Mapping[str, Matrix]) -> pd.DataFrame:
    """Columns such as x_1, y_1, x_2, …, from each table's scores by its name."""
    tables = [numbered(name, values).items() for name, values in scores.items()]
    columns = dict(column for pair in zip(*tables, strict=True) for column in pair)
    return pd.DataFrame(columns, index=pd.Index(samples, name="sample"))
