"""Scores on rows that the weights never met, and what is left of them once they are adjusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, correlations
from scca.data.groups import centre_within, contrasts, group_means, renumbered
from scca.lanes.series import lagged
from scca.solvers.cca import span, whitener


@dataclass(frozen=True)
class Residuals:
    """Each table's adjusted scores, (rows, rank), which have `freedom` degrees of freedom."""

    scores: Sequence[Matrix]
    groups: Indices
    freedom: int

    @property
    def rank(self) -> int:
        """The number of pairs."""
        return self.scores[0].shape[1]


@dataclass(frozen=True)
class HeldOut:
    """Each block's scores in a fold: (rows, rank), or (candidates, rows, rank) for several models.

    `training` has the covariates of the units on which the scores' adjustment was fitted, or no
    rows if that fit is not to be relied on. In a `series` the groups are its steps, in order.
    `within` marks scores that are centred within groups. `present` has, for each block, the rows
    that have it, unless all do. The figures are for two blocks; `between` picks those.
    """

    scores: Sequence[Matrix]
    rows: Indices
    covariates: Matrix
    groups: Indices
    training: Matrix
    series: bool = False
    within: bool = False
    present: Mask | None = None

    def __getitem__(self, choice: int | Indices) -> "HeldOut":
        """One candidate's scores, or pair k's from candidate `choice[k]`."""
        return replace(self, scores=[s[choice, :, np.arange(s.shape[2])].T for s in self.scores])

    @property
    def members(self) -> Mask:
        """Which blocks take part in which pair, of shape (blocks, pairs)."""
        return np.array([scores.any(axis=0) for scores in self.scores])

    def turned(self, turns: Sequence[Matrix]) -> "HeldOut":
        """Each table's scores, multiplied by its own matrix."""
        return replace(self, scores=list(map(np.matmul, self.scores, turns)))

    def only(self, pairs: Sequence[int] | Mask) -> "HeldOut":
        """Only some of the pairs."""
        return replace(self, scores=[scores[..., pairs] for scores in self.scores])

    def among(self, candidates: Indices) -> "HeldOut":
        """Only some of the candidates."""
        return replace(self, scores=[scores[candidates] for scores in self.scores])

    def between(self, blocks: Sequence[int]) -> "HeldOut":
        """Some blocks, on the rows that have them all."""
        scores = [self.scores[k] for k in blocks]
        if self.present is None or (rows := self.present[[*blocks]].all(axis=0)).all():
            return replace(self, scores=scores, present=None)
        groups = self.groups[rows]
        covariates = self.covariates[rows]
        scores = [s[rows] for s in scores]
        if self.within and rows.any():
            covariates, *scores = (centre_within(own, groups) for own in (covariates, *scores))
        return replace(
            self,
            scores=scores,
            rows=self.rows[rows],
            covariates=covariates,
            groups=groups,
            present=None,
        )

    def shared(self) -> "HeldOut":
        """The last pair, and the earlier ones in which every block takes part."""
        return self.only(np.append(self.members[:, :-1].all(axis=0), True))

    def strata(self) -> dict[str, Residuals]:
        """The adjusted "rows"; with groups, also the parts "between" and "within" them."""
        scores, groups = np.hstack(self.scores), self.groups
        if self.within:
            covariates, _ = contrasts(self.covariates, groups)
            scores, groups = contrasts(scores, groups)
            scores, freedom = _whitened(scores, covariates, self.training)
            return {"rows": _residuals(scores, groups, freedom)}
        means, covariates = group_means(scores, groups), group_means(self.covariates, groups)
        covariates, training = _with_constant(covariates), _with_constant(self.training)
        if self.series:
            covariates = np.hstack([covariates, lagged(means)])
            training = covariates[:0]
        means, between = _whitened(means, covariates, training, centred=True)
        member = renumbered(groups)
        if len(means) == len(groups):
            return {"rows": _residuals(means[member], groups, between)}

        varying = centre_within(self.covariates, groups)
        deviations, left = _whitened(centre_within(scores, groups), varying, varying[:0])
        within = left - len(means)
        return {
            "rows": _residuals(means[member] + deviations, groups, between + within),
            "between": _residuals(means, np.arange(len(means)), between),
            "within": _residuals(*contrasts(deviations, groups), within),
        }

    def correlations(self) -> Vector:
        """Each pair's adjusted correlation; NaN where the rows are too few to give one."""
        rows = self.strata()["rows"]
        if rows.freedom < 2:
            return np.full(rows.rank, np.nan)
        if self.within:  # Contrasts have no mean to remove; their mirror images say so.
            return correlations(*(np.vstack([scores, -scores]) for scores in rows.scores))
        return correlations(*rows.scores)


def unit_rows(values: Matrix, groups: Indices, within: bool) -> Matrix:
    """Rows that can be taken as independent: the groups' means, or the contrasts `within` them."""
    return contrasts(values, groups)[0] if within else group_means(values, groups)


def _whitened(
    errors: Matrix, covariates: Matrix, training: Matrix, centred: bool = False
) -> tuple[Matrix, int]:
    """Make the errors of a regression's predictions independent; also count their dimensions.

    Both tables' errors hold the error of the same training rows' fit, and their covariance is
    (I − H)⁻¹ for the held-out block H of the hat matrix. Multiplying by (I − H)^½ spends none of a
    small fold's rows, except on effects that the training rows did not show.
    """
    basis = span(np.vstack([covariates, training]))[: len(covariates)]
    if not basis.size:
        return errors, len(errors)
    axes, lengths, _ = np.linalg.svd(basis, full_matrices=False)
    unseen = lengths > 1 - 1e-7
    shrinkage = 1 - np.sqrt(np.where(unseen, 0, 1 - lengths**2))
    errors = errors - (axes * shrinkage) @ (axes.T @ errors)
    spent = axes[:, unseen]
    if centred:
        spent = np.column_stack([spent, np.full(len(errors), len(errors) ** -0.5)])
        spent = spent @ whitener(spent.T @ spent)
    return errors - spent @ (spent.T @ errors), len(errors) - spent.shape[1]


def _with_constant(columns: Matrix) -> Matrix:
    return np.column_stack([np.ones(len(columns)), columns])


def _residuals(scores: Matrix, groups: Indices, freedom: int) -> Residuals:
    """Rounding is all that is left of a score that the covariates explain, or that is constant."""
    return Residuals(np.hsplit(scores.round(10), 2), groups, freedom)
