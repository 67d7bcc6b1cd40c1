"""The settings of an analysis."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from scca.messages.errors import InputError
from scca.settings.base import Count, Seed, Whole
from scca.settings.class_prior import ClassPrior
from scca.settings.reading import Reading, TablesModel
from scca.settings.tables import PAIR, Source, TableSettings, nested, own_settings

MethodName = Literal["auto", "colar", "capit", "exhaustive", "pmd", "classical"]
PrecisionName = Literal["auto", "bandable", "toeplitz", "sparse", "graphical", "spiked"]
# Screening keeps this many features for each component in any case.
MAX_USUAL_SUPPORT_SIZE = 150

_USED_BY = {
    "features_per_component": ("auto",),
    "outcome_weight": ("auto",),
    "precision": ("auto", "capit"),
    "ridge": ("classical",),
    "refit": ("capit",),
    "thirds": ("colar",),
    "node_budget": ("exhaustive",),
}


class FitSettings(TablesModel):
    """Everything that shapes a fit: the arguments of `SparseCCA`."""

    table_model: ClassVar[type[Source]] = TableSettings

    tables: dict[str, TableSettings] = Field(default_factory=dict)
    """Each table's name, and its settings."""
    keep_extreme: bool = False
    """Fit and test on extreme samples too."""
    within_groups: bool = False
    """Analyse only how each group's rows differ from its own mean, as before from after."""
    folds: Annotated[Whole, Field(ge=3, le=20)] = 5
    """Cross-validation folds; fewer are used when samples are few."""
    seed: Seed = 0
    """The seed that assigns the samples to folds."""
    method: MethodName = "auto"
    """The estimator."""
    rank: Count | Literal["auto"] = "auto"
    """The number of pairs; auto keeps pairs until one fails its test."""
    max_rank: Count = 5
    """The most pairs that rank auto keeps."""
    max_features: Count | None = None
    """The most features that each table may use."""
    features_per_component: Count | Literal["all"] | None = None
    """auto: the most features that one pair may take from one table; all gives dense weights."""
    outcome_weight: Annotated[float, Field(ge=0)] | Literal["auto"] = "auto"
    """What the outcome counts for, beside 1 for the other tables; auto is 0.5."""
    class_prior: ClassPrior = "training"
    """The prior of predicted probabilities: training, uniform, or a share for each class."""
    precision: PrecisionName = "auto"
    """The precision class of auto and capit; bandable and toeplitz need ordered features."""
    ridge: Annotated[float, Field(ge=0)] = 0.0
    """classical: what is added to the diagonal of both correlation matrices."""
    refit: bool = True
    """capit: whether to end with classical CCA on the selected features."""
    thirds: bool = False
    """colar: give each step its own third of the rows, and solve the whole convex programme."""
    node_budget: Count = 20_000
    """exhaustive: the most nodes that one search may visit."""

    @classmethod
    def only(cls, values: Mapping[str, Any]) -> Self:
        """Checked values, with no defaults beside them: reading any other setting is an error."""
        given = nested(values, own_settings(TableSettings))
        given["tables"] = {
            name: TableSettings.without_defaults(table) for name, table in given["tables"].items()
        }
        return cls.without_defaults(given)

    @property
    def caps(self) -> list[int | None]:
        """The most features of each table."""
        return [table.max_features or self.max_features for table in self.tables.values()]

    @property
    def nominates(self) -> bool:
        """Whether, on a large dataset, each lane gets only the features that screens nominate."""
        return self.method == "auto" and self.precision == "auto"

    @property
    def screened_support_size(self) -> int:
        """The support size that screening must allow for, if it is longer than the usual ones."""
        size = self.features_per_component
        return size if isinstance(size, int) and size > MAX_USUAL_SUPPORT_SIZE else 0

    @property
    def ordered(self) -> bool:
        """Whether the features' order carries meaning."""
        return self.precision in ("bandable", "toeplitz")

    @property
    def top_rank(self) -> int:
        """The most pairs that any fit needs."""
        if self.rank != "auto":
            return self.rank
        return 1 if self.method == "capit" else self.max_rank

    def require_blocks(self, has_outcome: bool) -> None:
        """Refuse a number of tables, with or without an outcome, that cannot be analysed."""
        if len(self.tables) == 1 and not has_outcome:
            raise InputError('There is only one table. Give a second, or an "outcome" to predict.')
        if self.method != "auto" and (len(self.tables) != 2 or has_outcome):
            raise InputError(
                f"{self.method} takes exactly two tables, and no outcome. Use the method auto."
            )
        if self.outcome_weight != "auto" and not (has_outcome and len(self.tables) > 1):
            raise InputError('"outcome_weight" needs an "outcome" and at least two tables.')

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        if self.method == "capit" and self.top_rank > 1:
            raise ValueError(
                "capit finds one pair. For more, use auto, colar, exhaustive, pmd or classical."
            )
        if self.method == "exhaustive" and None in self.caps:
            raise ValueError('exhaustive needs the size of the supports. Set "max_features".')
        if self.features_per_component == "all" and any(self.caps):
            raise ValueError('"features_per_component: all" contradicts "max_features". Set one.')
        for name, methods in _USED_BY.items():
            default = FitSettings.model_fields[name].default
            if self.method not in methods and getattr(self, name) != default:
                raise ValueError(
                    f'"{name}" is for {" and ".join(methods)}, and {self.method} does not use it. '
                    'Leave it out, or set "method".'
                )
        return self


class Settings(FitSettings, Reading):  # type: ignore[misc]  # Its tables are Sources too.
    """All settings of the workflow and of `scca run`."""

    outdir: Path = Path("results")
    """The folder for the results."""
    colour_by: str | None = None
    """The column of the sample sheet that colours the scores; by default the most related."""
    labels: Path | None = None
    """A table of two columns, with a header: features, and what the figures should call them."""
    lane_jobs: Count | None = None
    """How many jobs share each stage's lanes; by default 1, or 16 with the slurm profile."""
    truth: Path | None = None
    """The truth.h5 that `scca simulate` wrote, to add the losses to the summary."""

    @property
    def files(self) -> dict[str, Path]:
        """Every input file, by the key that `flat` gives it."""
        values = self.flat()
        return {name: Path(path) for name, path in values.items() if names_a_file(name) and path}

    @model_validator(mode="after")
    def _suits_its_tables(self) -> Self:
        self.require_blocks(self.outcome is not None)
        if self.truth and len(self.tables) == 1:
            raise ValueError('"truth" needs all the simulated tables.')
        return self


def names_a_file(setting: str) -> bool:
    """Whether a key of the flat settings holds an input's path."""
    return setting in (*PAIR, "samples", "truth", "labels") or setting.endswith("_path")
