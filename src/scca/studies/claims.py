"""What each study tests: the claim, the loss that it is about, and the rate that it predicts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Claim:
    """`rate` gives the theory's bound, without its constant, for each row of a study's table."""

    text: str
    loss: str
    rate: Callable[[pd.DataFrame], pd.Series] | None = None
    rate_label: str = ""


CLAIMS = {
    "capit_vs_pmd": Claim(
        "When the features are correlated, CAPIT finds the canonical pair and PMD does not.",
        "angle",
    ),
    "capit_rate": Claim(
        "CAPIT's angle loss is at most of order s log p / n, plus the error of its precision "
        "estimates along the true pair.",
        "angle",
        lambda t: t.s * np.log(t.p) / t.n,
        "s log p / n",
    ),
    "minimax_rate": Claim(
        "Exhaustive search has a product loss of order [rs + s log(p/s) + s log(m/s)] / (nλ²), "
        "whatever the covariances and with or without residual directions.",
        "product",
        lambda t: t.s * (t.r + np.log(t.p / t.s) + np.log(t.m / t.s)) / (t.n * t["λ"] ** 2),
        "[rs + s log(p/s) + s log(m/s)] / (nλ²)",
    ),
    "logarithm": Claim(
        "Where most weights are at the edge of detection, the loss over the oracle's grows in "
        "proportion to log(p/s), for any method.",
        "product",
    ),
    "colar_rate": Claim(
        "CoLaR's projector loss is at most of order s (r + log p) / (nλ²), if there are no "
        "residual directions.",
        "projector",
        lambda t: t.s * (t.r + np.log(t.p)) / (t.n * t["λ"] ** 2),
        "s (r + log p) / (nλ²)",
    ),
    "barrier": Claim(
        "Exhaustive search needs nλ² of order s log p. If planted clique is hard, methods that run "
        "in polynomial time need about s² log p. A simulation can illustrate this, not prove it.",
        "recovery",
    ),
    "barrier_law": Claim(
        "While s is below √p, the samples that polynomial methods need grow like s², and those "
        "that a search of all supports would need like s. That is a bound, not a search.",
        "recovery",
    ),
}
