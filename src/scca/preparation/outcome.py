"""An outcome as a few standardised columns, which the methods treat as one more table."""

from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.data.groups import centre_within
from scca.data.outcome import Outcome
from scca.preparation.regression import Regression
from scca.solvers.cca import spectrum


@dataclass(frozen=True)
class OutcomeRecipe:
    """Prepared = (coded − mean − terms @ slopes) @ turn, and 0 where the outcome is unknown.

    Classes are coded as indicators, and a censored time as its martingale residual: the event less
    the cumulative `hazard`, which steps up at `times`. `turn` makes the columns uncorrelated, with
    variance 1.
    """

    times: Vector
    hazard: Vector
    mean: Vector
    slopes: Matrix
    turn: Matrix

    def apply(self, outcome: Outcome, terms: Matrix, within: Indices | None) -> Matrix:
        """The prepared columns of any samples. With `within`, less their groups' means."""
        coded = self._coded(outcome)
        if within is not None:
            coded, terms = centre_within(coded, within), centre_within(terms, within)
        return np.nan_to_num(coded - self.mean - terms @ self.slopes) @ self.turn

    def _coded(self, outcome: Outcome) -> Matrix:
        values = outcome.values[:, None]
        if outcome.kind == "classes":
            values = values == np.arange(len(outcome.classes))
        elif outcome.kind == "time":
            steps = np.searchsorted(self.times, values, side="right")
            values = outcome.events[:, None] - np.append(0, self.hazard)[steps]
        return np.where(outcome.known[:, None], values, np.nan)


def fit_outcome(outcome: Outcome, terms: Matrix, within: Indices | None) -> OutcomeRecipe:
    """Learn from training samples. What the confounders explain wholly gets no column."""
    times, counts = np.unique(outcome.values[outcome.events], return_counts=True)
    followed = np.sort(outcome.values[outcome.known])
    hazard = np.cumsum(counts / (len(followed) - np.searchsorted(followed, times)))
    width = len(outcome.classes) or 1
    plain = OutcomeRecipe(
        times, hazard, np.zeros(width), np.zeros((terms.shape[1], width)), np.eye(width)
    )
    if not outcome.known.any():
        return replace(plain, turn=np.empty((width, 0)))
    coded = plain.apply(outcome, terms, within)[outcome.known]
    terms = (terms if within is None else centre_within(terms, within))[outcome.known]
    mean, slopes = coded.mean(axis=0), plain.slopes
    coded = coded - mean
    least = 1e-10 * coded.var(axis=0).max()
    if terms.shape[1]:
        shift, slopes = Regression.on(terms).fit(coded)
        coded, mean = coded - shift - terms @ slopes, mean + shift
    variances, axes = spectrum(coded.T @ coded / len(coded))
    turn = (axes / np.sqrt(variances))[:, variances > least]
    return replace(plain, mean=mean, slopes=slopes, turn=turn)
