"""What `scca.evaluate` gives: the results, and the ways to show and to keep them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from scca.data.names import key
from scca.io.reader.frames import get_feature_names
from scca.messages.errors import InputError, quoted
from scca.report import wording
from scca.results.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from scca.report.view import View


@dataclass(frozen=True, repr=False)
class Assessment(Results):
    """`Results`, with the settings that made them. In a notebook it shows as a summary."""

    settings: dict[str, Any]

    def figure(
        self, name: str, colour_by: str | None = None, labels: Mapping[str, str] | None = None
    ) -> "Figure":
        """One of the report's figures, to change or to save.

        Args:
            name: One of `figure_names`.
            colour_by: The column of the sample sheet that colours the samples.
            labels: What to call some features.

        Examples:
            >>> import scca
            >>> from scca.simulation import Design, simulate
            >>> drawn = simulate(Design(n=150, p=20))
            >>> result = scca.evaluate(scca.SparseCCA(), drawn.x, drawn.y)
            >>> result.figure("circle").axes[0].get_xlabel()
            'correlation with pair 1'
        """
        from scca.report import drawing, figures

        view = self._view(colour_by, labels)
        if name not in (available := figures.available(view)):
            raise InputError(
                f"These results have no figure {quoted([name])}. There are {quoted(available, 20)}."
            )
        with drawing.style():
            return available[name](view)

    @property
    def figure_names(self) -> list[str]:
        """The figures that these results allow."""
        from scca.report import figures

        return list(figures.available(self._view()))

    def save(
        self,
        folder: str | Path,
        colour_by: str | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Path:
        """Write the report, the figures, the tables and the model, as `scca run` does.

        Args:
            folder: Where to write. Files in it that scca did not write are never replaced.
            colour_by: The column of the sample sheet that colours the samples.
            labels: What to call some features.

        Returns:
            The path of report.html.
        """
        from scca.pipeline import record
        from scca.report.publish import publish

        record.require_folder(folder := Path(folder).expanduser())
        with record.replacing(folder, print) as draft:
            publish(self._view(colour_by, labels), self.settings, draft)
        return folder / "report.html"

    def annotate(self, data: Any, table: str | None = None) -> None:
        """Write scores and loadings into an AnnData or a MuData, where scanpy looks for them.

        `obsm["X_scca"]` gets the scores, `varm["scca_loadings"]` and `varm["scca_weights"]` the
        loadings and weights, and `uns["scca"]` the table of pairs. A MuData gets them in each
        modality that has a table's name, and the mean of those scores in its own `obsm`. Samples
        and features that were not analysed get NaN.

        Args:
            data: The AnnData or MuData.
            table: Which table an AnnData is; by default the one with most of its features.
        """
        scores = {
            name: pd.DataFrame(own.scores, list(map(key, self.samples)))
            for name, own in self.profiles.items()
        }
        if hasattr(data, "mod"):
            if not (names := [name for name in self.profiles if name in data.mod]):
                raise InputError(f"The MuData has none of the tables {quoted(self.profiles)}.")
            for name in names:
                self.annotate(data.mod[name], name)
            taking_part = dict(zip(self.profiles, self.members, strict=False))
            own = pd.concat([scores[name].loc[:, taking_part[name]] for name in names])
            chosen = own.groupby(level=0).mean().reindex(columns=range(self.n_components))
        else:
            feature_names = pd.Index(get_feature_names(data.var_names))
            table = table or max(
                self.profiles,
                key=lambda t: feature_names.isin(self.model.tables[t].features).sum(),
            )
            if table not in self.profiles:
                raise InputError(
                    f"There is no table {quoted([table])}, only {quoted(self.profiles)}."
                )
            features, chosen = self.features(table).reindex(feature_names), scores[table]
            for kind in ("loading", "weight"):
                data.varm[f"scca_{kind}s"] = features.filter(regex=f"^{kind}_").to_numpy()
        data.obsm["X_scca"] = chosen.reindex(list(map(key, data.obs_names))).to_numpy()
        data.uns["scca"] = {name: column.to_numpy() for name, column in self.pairs.items()}

    def __repr__(self) -> str:
        predicted = [wording.prediction(self.prediction)] if self.prediction else []
        table = self.pairs[["heldout_correlation", "interval_low", "interval_high", "p_value"]]
        return "\n".join(
            [wording.finding(self), *predicted, table.to_string(float_format="{:.2g}".format)]
        )

    def _repr_html_(self) -> str:
        from scca.report.page import notebook_summary

        return notebook_summary(self._view())

    def _view(
        self, colour_by: str | None = None, labels: Mapping[str, str] | None = None
    ) -> "View":
        # matplotlib is loaded only once something is to be shown.
        from scca.report.view import View

        return View.of(self, colour_by, {} if labels is None else dict(labels))
