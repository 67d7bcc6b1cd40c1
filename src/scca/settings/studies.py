"""The settings of the simulation studies. config/studies.yaml holds their values."""

from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from scca.settings.analysis import FitSettings
from scca.settings.base import CommaSeparated, Count, Names, Seed, SettingsModel
from scca.settings.design import Design

Axis = Literal["n", "p", "s", "r", "λ", "λ₂"]
STUDIES = (
    "capit_vs_pmd",
    "capit_rate",
    "minimax_rate",
    "logarithm",
    "colar_rate",
    "barrier",
    "barrier_law",
)


class Size(SettingsModel):
    """How much to run."""

    replicates: Count
    block: Count
    points: Count


class Estimator(SettingsModel):
    """A method as a study uses it: to its end or to its start; or the oracle instead.

    "bound" is the oracle where its likelihood pays for a search of all supports, and else nothing.
    """

    stage: Literal["fit", "start", "oracle", "bound"] = "fit"
    told: Annotated[tuple[Literal["sparsity", "class", "precision"], ...], CommaSeparated] = ()
    settings: dict[str, Any] = Field(default_factory=dict)

    def fit_settings(self, design: Design) -> FitSettings:
        """Its settings for one design, with what it is told of the truth."""
        told: dict[str, Any] = {"rank": design.rank}
        if "sparsity" in self.told:
            told["max_features"] = design.sparsity
        if "class" in self.told:
            told["precision"] = design.covariance
        return FitSettings.parse(told | self.settings)


class Sweep(SettingsModel):
    """Designs that differ along one axis. With `n_per_feature`, n is given as a multiple of s."""

    vary: Annotated[dict[str, list[Any]], Field(min_length=1)]
    axis: Axis = "n"
    design: dict[str, Any] = Field(default_factory=dict)
    across: dict[str, list[Any]] = Field(default_factory=dict)
    methods: Names = ()
    n_per_feature: bool = False


class Point(SettingsModel):
    """One design of a sweep."""

    sweep: str
    axis: Axis
    design: Design


class Study(SettingsModel):
    """Sweeps, and the methods that run on those which do not list their own."""

    methods: Names
    sweeps: Annotated[dict[str, Sweep], Field(min_length=1)]
    design: dict[str, Any] = Field(default_factory=dict)

    @property
    def all_methods(self) -> list[str]:
        """Every method that some sweep runs."""
        return list(
            dict.fromkeys(m for s in self.sweeps.values() for m in s.methods or self.methods)
        )

    def points(self, method: str, most: int) -> list[Point]:
        """The designs that a method runs on."""
        points = []
        for name, sweep in self.sweeps.items():
            if method in (sweep.methods or self.methods):
                steps = list(zip(*sweep.vary.values(), strict=False))[:most]
                for step, *rest in product(
                    steps, *(values[:most] for values in sweep.across.values())
                ):
                    varied = dict(zip([*sweep.vary, *sweep.across], [*step, *rest], strict=True))
                    design = Design.parse(self.design | sweep.design | varied)
                    if sweep.n_per_feature:
                        design = design.model_copy(update={"n": design.n * design.sparsity})
                    points.append(Point(sweep=name, axis=sweep.axis, design=design))
        return points


class Studies(SettingsModel):
    """All studies."""

    seed: Seed
    sizes: dict[str, Size]
    methods: dict[Annotated[str, Field(pattern=r"^\w+$")], Estimator]
    capit_vs_pmd: Study
    capit_rate: Study
    minimax_rate: Study
    logarithm: Study
    colar_rate: Study
    barrier: Study
    barrier_law: Study

    @model_validator(mode="after")
    def _knows_its_methods(self) -> Self:
        for name in STUDIES:
            for method in getattr(self, name).all_methods:
                if method not in self.methods:
                    raise ValueError(f'The study {name} uses "{method}", which "methods" lacks.')
        return self


class TrialSettings(SettingsModel):
    """All that one method's results in one study depend on."""

    method: str
    estimator: Estimator
    points: list[Point]
    seed: Seed
