"""Results as they are to be shown: with the colours and the labels that the user chose."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from scca.arrays import Indices
from scca.data.metadata import Column
from scca.data.names import key
from scca.messages.errors import InputError, printable
from scca.report.drawing import COLOURS, shortened
from scca.results.profiles import FEATURES_DRAWN
from scca.results.results import Results

# A rank of a taxonomy that names nothing, such as g__ or "unclassified".
_EMPTY_RANK = re.compile(r"(\w__|__)?\s*(unclassified|uncultured|unknown|other|NA)?", re.IGNORECASE)


@dataclass(frozen=True)
class View:
    """`colour` is the column that colours the samples, and `labels` rename features."""

    results: Results
    colour: Column | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Results, colour_by: str | None, labels: Mapping[str, str]) -> "View":
        """By default the outcome colours the samples, or else the column that explains most."""
        return cls(results, _colouring(results, colour_by), {key(k): v for k, v in labels.items()})

    def label(self, feature: str) -> str:
        """A feature's name for a figure. A lineage is cut to its last rank that names anything."""
        if key(feature) in self.labels:
            return shortened(self.labels[key(feature)])
        ranks = re.split(r"\s*[|;]\s*", printable(feature))
        named = [rank for rank in ranks if not _EMPTY_RANK.fullmatch(rank)]
        if len(ranks) < 3 or not named:
            return shortened(feature)
        # A species is often given without its genus.
        is_epithet = len(named) > 1 and re.fullmatch(r"s__[a-z]+", named[-1])
        return shortened(" ".join(named[-2 if is_epithet else -1 :]))

    def drawn(self, table: str, components: int | None = None) -> tuple[Indices, list[str]]:
        """A table's leading features, in all components or in the first; and their labels."""
        fitted, leading = self.results.model.tables[table], self.results.profiles[table].leading
        leading = leading[fitted.kept_weights[leading, :components].any(axis=1)]
        count = FEATURES_DRAWN * 2 // max(len(self.results.profiles), 2)
        names = fitted.names
        return leading[:count], [self.label(names[j]) for j in fitted.positions[leading[:count]]]


def _colouring(results: Results, name: str | None) -> Column | None:
    columns = {key(column.name): column for column in results.columns}
    if name is not None:
        if key(name) not in columns:  # The plan checked the header, which has the ids' column too.
            raise InputError(
                f'"colour_by": "{name}" is no column of the sample sheet, or holds its ids.'
            )
        return columns[key(name)]
    if results.prediction and (outcome := results.prediction.outcome).kind != "time":
        if outcome.classes:
            return Column(outcome.name, [label or "" for label in outcome.labels], None)
        return Column(
            outcome.name, ["" if np.isnan(v) else f"{v:g}" for v in outcome.values], outcome.values
        )
    drawable = [
        c.name
        for c in results.columns
        if c.numbers is not None or len(set(c.labels)) <= len(COLOURS)
    ]
    shares = results.associations.mean(axis=1).reindex(drawable).dropna()
    return columns[key(str(shares.idxmax()))] if len(shares) else None
