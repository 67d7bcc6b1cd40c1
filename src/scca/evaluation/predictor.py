"""The predictor in model files of format 2, whose input is the components' scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from scca.arrays import Matrix, Vector
from scca.data.outcome import Kind

# Format 2 adds this to the variance of each score's noise.
RIDGE = 0.05


@dataclass(frozen=True)
class Predictor:
    """The model scores = `intercepts` + coded outcome @ `effects` + normal `noise`, inverted.

    The scores of all tables stand side by side, so any of the tables can be left out. For classes
    this is linear discriminant analysis with equal priors.

    Attributes:
        codes: each class as a coded outcome.
        centre, scale: what turns a coded number back into its own units.
        confidence: the factor on the evidence that held-out samples bear out.
    """

    name: str
    kind: Kind
    classes: list[str]
    intercepts: Vector
    effects: Matrix
    noise: Matrix
    codes: Matrix
    centre: float = 0.0
    scale: float = 1.0
    confidence: float = 1.0

    def predict(self, scores: Sequence[Matrix]) -> Matrix:
        """Each class's probability; or in one column, the number or the risk of an early event.

        A table's scores are NaN for the samples that lack it.
        """
        evidence = self.confidence * self.evidence(scores)
        if self.kind == "classes":
            return softmax(evidence, axis=1)
        return self.centre + self.scale * evidence

    def evidence(self, scores: Sequence[Matrix]) -> Matrix:
        """Each class's log-likelihood, or else the `expected` outcome."""
        if self.kind != "classes":
            return self.expected(scores)
        pulls, information = self._weighed(scores)
        return (
            pulls @ self.codes.T
            - np.einsum("ci,nij,cj->nc", self.codes, information, self.codes) / 2
        )

    def expected(self, scores: Sequence[Matrix]) -> Matrix:
        """The best linear prediction of the coded outcome."""
        pulls, information = self._weighed(scores)
        return np.linalg.solve(np.eye(len(self.effects)) + information, pulls[..., None])[..., 0]

    def _weighed(self, scores: Sequence[Matrix]) -> tuple[Matrix, Matrix]:
        """For each sample, the slope and the curvature of its log-likelihood in the outcome."""
        joined, size = np.hstack(scores) - self.intercepts, len(self.effects)
        pulls, information = np.zeros((len(joined), size)), np.zeros((len(joined), size, size))
        gaps = np.isnan(joined)
        patterns, which = (
            np.unique(gaps, axis=0, return_inverse=True) if gaps.any() else (gaps[:1], 0)
        )
        for k, has in enumerate(~patterns):
            rows = np.broadcast_to(np.ravel(which) == k, len(joined))
            noise = self.noise[np.ix_(has, has)] + RIDGE * np.eye(has.sum())
            slopes = np.linalg.solve(noise, self.effects[:, has].T)
            pulls[rows] = joined[rows][:, has] @ slopes
            information[rows] = self.effects[:, has] @ slopes
        return pulls, information
