"""The fitted predictor of the outcome: regression weights, and their held-out calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.data.disclosure import MIN_CELL_SIZE
from scca.data.outcome import Kind
from scca.messages.notes import Note

# The shares of the single-table regressions in a score; the joint regression has the rest.
SINGLE_SHARES = (0.0, 0.5, 1.0)
# Added to the noise variance, as a fraction of the scores' mean variance.
NOISE_FLOOR = 0.01
# The χ² for each column of the coded outcome that tuning can reach on noise.
CHANCE_CHI_SQUARE = 8.0
CONFIDENCES = np.geomspace(0.05, 2, 25)


@dataclass(frozen=True)
class TableWeights:
    """One table's part of an `OutcomeModel`.

    Attributes:
        features: indices among the features that the table's recipe prepares.
        weights: (features, 2 × code_count): the table's part of the joint regression, and then
            its single-table regression.
        feature_effects: (code_count, features): the features' slopes on the coded outcome, which
            tell a change of case mix from a shift of the table.
    """

    features: Indices
    weights: Matrix
    feature_effects: Matrix

    @property
    def used(self) -> Indices:
        """The `features` with a weight."""
        return self.features[self.weights.any(axis=1)]


@dataclass(frozen=True)
class OutcomeModel:
    """The model scores = `intercepts` + coded outcome @ `effects` + normal `noise`, inverted.

    The scores are each table's prepared features times its weights, side by side. The coded
    outcome has `code_count` columns of mean 0. The model is fitted to held-out scores; for classes
    it is linear discriminant analysis.

    Attributes:
        codes: each class as a coded outcome; NaN for a class of under `MIN_CELL_SIZE` samples.
        covariance: that of the coded outcome in training.
        confounder_intercepts, confounder_slopes: the coded outcome's regression on the
            confounders' terms.
        centre, scale: what turns a coded number back into its own units.
        prior: each class's prior probability.
        confidence: the factor on the classes' log-likelihood that held-out samples support.
        restoration: the factor on what `restore_scores` adds.
    """

    name: str
    kind: Kind
    classes: list[str]
    tables: list[TableWeights]
    intercepts: Vector
    effects: Matrix
    noise: Matrix
    codes: Matrix
    covariance: Matrix
    confounder_intercepts: Vector
    confounder_slopes: Matrix
    centre: float
    scale: float
    prior: Vector
    confidence: float = 1.0
    restoration: float = 1.0

    @property
    def code_count(self) -> int:
        """The number of columns of the coded outcome."""
        return len(self.effects)

    @property
    def _is_rare(self) -> Mask:
        """Which classes have no code. Without a column to predict, that is all of them."""
        return np.isnan(self.codes.sum(axis=1)) | (self.code_count == 0)

    def get_columns(self, table_index: int) -> slice:
        """Return the position of one table's scores among those of all tables."""
        return slice(2 * self.code_count * table_index, 2 * self.code_count * (table_index + 1))

    def describe_rare_classes(self) -> list[Note]:
        """Return a note that names the classes which were too rare to learn, if there are any."""
        names = list(compress(self.classes, self._is_rare))
        text = f"With under {MIN_CELL_SIZE} training samples in a class, these keep their prior"
        return [Note("check", text, names)] if names else []

    def restore_scores(self, table_index: int, scores: Matrix, terms: Matrix) -> Matrix:
        """Centre a table's `scores`, and add what its adjustment for `terms` took of the outcome.

        The recipe removes all that the confounders explain, including the outcome's effect where
        the outcome follows them. Only their direct effect on the table is to stay removed.
        """
        columns = self.get_columns(table_index)
        restored = self.restoration * self.explain_codes(terms) @ self.effects[:, columns]
        return scores - self.intercepts[columns] + restored

    def explain_codes(self, terms: Matrix) -> Matrix:
        """Return the coded outcome that the confounders' `terms` alone predict."""
        return self.confounder_intercepts + terms @ self.confounder_slopes

    def predict(self, scores: Matrix, reliability: Vector | float = 1.0) -> Matrix:
        """Return each class's probability; or one column with the number or the risk.

        `scores` are those of `restore_scores`, side by side, and NaN for a table that a sample
        lacks. `reliability` multiplies each sample's log-likelihoods of the classes.
        """
        if self.kind != "classes":
            estimates = self.estimate_codes(scores).sum(axis=1, keepdims=True)
            return self.centre + self.scale * estimates
        factors = self.confidence * np.reshape(reliability, (-1, 1))
        evidence = self._fill_rare_classes(factors * self._compute_evidence(scores))
        return softmax(evidence + np.log(self.prior), axis=1)

    def predict_from_confounders(self, terms: Matrix) -> Matrix:
        """Return the least-squares prediction from `terms` alone, under a uniform class prior."""
        expected = self.explain_codes(terms)
        if self.kind != "classes":
            return self.centre + self.scale * expected.sum(axis=1, keepdims=True)
        ratios = 1 + expected @ np.linalg.solve(self.covariance, np.nan_to_num(self.codes).T)
        return softmax(np.log(ratios.clip(1e-9)), axis=1)

    def estimate_codes(self, scores: Matrix) -> Matrix:
        """Return the best linear prediction of the coded outcome."""
        estimates = np.zeros((len(scores), self.code_count))
        for rows, gradients, information in self._weigh_scores(scores):
            estimates[rows] = gradients @ self._invert_information(information)
        return estimates

    def compute_weights(self) -> list[Matrix]:
        """Return each table's linear weights, for a sample that has all tables.

        They act on the prepared features, and give each class's log-odds, the number or the risk.
        """
        slopes, information = self.find_slopes(np.ones(len(self.tables), bool))
        if self.kind == "classes":
            slopes = self.confidence * slopes @ np.nan_to_num(self.codes).T
        else:
            slopes = self.scale * (slopes @ self._invert_information(information))
            slopes = slopes.sum(axis=1, keepdims=True)
        return [table.weights @ slopes[self.get_columns(k)] for k, table in enumerate(self.tables)]

    def find_slopes(self, has_table: Mask) -> tuple[Matrix, Matrix]:
        """Return the likelihood of the coded outcome for a sample that has some tables.

        Their parts of the joint regression are summed, and their single-table scores pooled. Of
        the mixtures `SINGLE_SHARES` of these two, the most informative is used.

        Returns:
            The matrix that turns scores into the log-likelihood's gradient at 0, and the
            information matrix.
        """
        identity, options = np.eye(self.code_count), []
        single_factors = self._weigh_single_tables(has_table)
        for share in SINGLE_SHARES:
            factors = np.column_stack([(1 - share) * has_table, share * single_factors])
            summing = np.kron(factors.reshape(-1, 1), identity)
            effects, noise = self.effects @ summing, summing.T @ self.noise @ summing
            variance = (np.trace(noise) + np.sum(effects**2)) / max(self.code_count, 1)
            slopes = np.linalg.solve(noise + (NOISE_FLOOR * variance or 1) * identity, effects.T)
            options.append((summing @ slopes, effects @ slopes))
        return max(options, key=lambda option: np.linalg.slogdet(identity + option[1])[1])

    def calibrate_restoration(self, sample_count: int) -> "OutcomeModel":
        """Set `restoration` to the share of the information that exceeds chance.

        Effects that are only noise would otherwise let the confounders predict the outcome.
        """
        information = self.find_slopes(np.ones(len(self.tables), bool))[1]
        chance = self.code_count * (CHANCE_CHI_SQUARE + self.code_count)
        chi_square = sample_count * np.trace(information)
        return replace(self, restoration=float(safe_ratio(max(chi_square - chance, 0), chi_square)))

    def calibrate_confidence(self, scores: Matrix, labels: Indices) -> "OutcomeModel":
        """Set `confidence` to minimise the balanced log loss of held-out `scores`."""
        modelled = np.flatnonzero(~self._is_rare)
        evidence = self._compute_evidence(scores)[:, modelled]
        # Label smoothing keeps a few perfect predictions from giving certainty.
        truth = (labels[:, None] == modelled) + 1 / (len(labels) * len(modelled))
        truth /= np.bincount(labels)[labels, None]
        losses = -(truth * log_softmax(CONFIDENCES[:, None, None] * evidence, axis=2)).sum((1, 2))
        return replace(self, confidence=float(CONFIDENCES[losses.argmin()]))

    def _weigh_single_tables(self, has_table: Mask) -> Vector:
        """Return the factors that pool the single-table scores as independent measurements."""
        count, shape = max(self.code_count, 1), (len(has_table), 2, self.code_count)
        signal = np.einsum("iki->k", self.effects.reshape(self.code_count, *shape)[:, :, 1]) / count
        noise = self.noise.diagonal().reshape(shape)[:, 1].sum(axis=1) / count
        factors = has_table * safe_ratio(signal.clip(0), noise + NOISE_FLOOR * signal**2)
        return factors / (1 + factors @ signal)

    def _invert_information(self, information: Matrix) -> Matrix:
        """Return the posterior covariance of a normal coded outcome."""
        return np.linalg.inv(np.linalg.inv(self.covariance) + information)

    def _compute_evidence(self, scores: Matrix) -> Matrix:
        """Return each class's log-likelihood, up to a constant for each sample."""
        evidence = np.zeros((len(scores), len(self.codes)))
        for rows, gradients, information in self._weigh_scores(scores):
            penalties = ((self.codes @ information) * self.codes).sum(axis=1) / 2
            evidence[rows] = gradients @ self.codes.T - penalties
        return evidence

    def _fill_rare_classes(self, evidence: Matrix) -> Matrix:
        """Give each class without a code the likelihood that leaves it at its prior."""
        is_rare = self._is_rare
        if is_rare.all():
            return np.zeros_like(evidence)
        if is_rare.any():
            shares = self.prior[~is_rare] / self.prior[~is_rare].sum()
            evidence[:, is_rare] = logsumexp(evidence[:, ~is_rare], 1, shares, keepdims=True)
        return evidence

    def _weigh_scores(self, scores: Matrix) -> Iterator[tuple[Mask, Matrix, Matrix]]:
        """Yield the rows, gradients and information matrix of each combination of tables."""
        if not self.code_count:
            return
        has_table = ~np.isnan(scores[:, :: 2 * self.code_count])
        patterns, pattern_index = np.unique(has_table, axis=0, return_inverse=True)
        for index, pattern in enumerate(patterns):
            rows = pattern_index.ravel() == index
            slopes, information = self.find_slopes(pattern)
            yield rows, np.nan_to_num(scores[rows]) @ slopes, information


def fit_score_model(scores: Sequence[Matrix], coded: Matrix) -> tuple[Vector, Matrix, Matrix]:
    """Return the intercepts, effects and noise of each table's held-out `scores` given `coded`.

    A table's scores are NaN for the samples that lack it.
    """
    intercepts, effects, residuals = [], [], []
    present = np.array([~np.isnan(table_scores).any(axis=1) for table_scores in scores])
    for table_scores, rows in zip(scores, present, strict=True):
        count = max(rows.sum(), 1)
        code_mean, score_mean = (
            coded[rows].sum(axis=0) / count,
            table_scores[rows].sum(axis=0) / count,
        )
        slopes = np.linalg.lstsq(coded[rows] - code_mean, table_scores[rows] - score_mean, 1e-8)[0]
        intercepts.append(score_mean - code_mean @ slopes)
        effects.append(slopes)
        # Scaling by each table's own count keeps the covariance positive where tables are missing.
        residuals.append(np.nan_to_num(table_scores - intercepts[-1] - coded @ slopes) / count**0.5)
    overlaps, width = present.astype(int) @ present.T, scores[0].shape[1]
    is_stored = np.kron(overlaps >= MIN_CELL_SIZE, np.ones((width, width)))
    joined = np.hstack(residuals)
    return np.concatenate(intercepts), np.hstack(effects), is_stored * (joined.T @ joined)
