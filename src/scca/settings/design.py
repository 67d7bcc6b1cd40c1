"""The description of a simulation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from scca.settings.base import CommaSeparated, Count, Seed, SettingsModel

Correlations = Annotated[tuple[Annotated[float, Field(ge=0, lt=1)], ...], CommaSeparated]


class Design(SettingsModel):
    """What to simulate. The defaults are the standard design."""

    model: Literal["canonical", "spike", "clique"] = "canonical"
    """The sparse CCA model, or a pair made from the single spike model or from a planted clique."""
    n: Count = 500
    """Samples."""
    p: Count = 300
    """Features of X."""
    m: Count | None = None
    """Features of each other table in the canonical model, if not p."""
    tables: Count = 2
    """Tables that share the components, in the canonical model. Any two correlate as given."""
    noise_tables: Annotated[int, Field(ge=0)] = 0
    """Further tables of pure noise."""
    absent: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the samples that lack the last table with a signal."""
    outcome: Literal["none", "classes", "number", "time"] = "none"
    """An outcome that follows the first component: three classes, a number, or a censored time."""
    sparsity: Count = 5
    """True features in each table; for a clique, its vertices among the columns."""
    correlations: Annotated[Correlations, Field(min_length=1)] = (0.9, 0.8)
    """The correlation of each sparse pair, comma-separated."""
    residual: Correlations = ()
    """The correlations of dense residual pairs, comma-separated."""
    covariance: str = "identity"
    """identity, ar0.3 (any ρ), sparse_inverse, dense, blocks, or the name of a precision class."""
    weights: Literal["random", "equal", "contrast", "faint"] = "random"
    """From −2..2; all equal; ±1 on neighbours; or one strong, and the rest barely detectable."""
    shuffle: bool = True
    """Whether to shuffle the features afterwards."""
    spike: Annotated[float, Field(ge=0)] = 4.0
    """The strength of the spike."""
    graph_rows: Count = 4000
    """Rows of the block of the graph's adjacency matrix."""
    clique_rows: Annotated[int, Field(ge=0)] = 2000
    """The clique's vertices among those rows; 0 plants none."""

    @property
    def rank(self) -> int:
        """The number of sparse pairs."""
        return len(self.correlations) if self.model == "canonical" else 1

    @property
    def is_pair(self) -> bool:
        """Whether it is just two whole tables."""
        return (self.tables, self.noise_tables, self.absent, self.outcome) == (2, 0, 0, "none")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        features, rank = min(self.p, self.m or self.p), self.rank
        if not rank <= self.sparsity <= features or rank + len(self.residual) > features:
            raise ValueError("sparsity must lie between the numbers of pairs and of features.")
        if self.weights in ("contrast", "faint") and rank > 1:
            raise ValueError(
                f"{self.weights.capitalize()} weights make one pair. Give one correlation."
            )
        if self.model != "canonical" and not self.is_pair:
            raise ValueError(f"The {self.model} model makes two whole tables, and no outcome.")
        if self.model == "clique" and self.graph_rows < max(self.n, self.clique_rows):
            raise ValueError("graph_rows must be at least n and at least clique_rows.")
        return self


class SeededDesign(Design):
    """The options of `scca simulate`."""

    seed: Seed = 0
    """The seed of the random draws."""
