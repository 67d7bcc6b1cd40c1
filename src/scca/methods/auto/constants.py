"""Every constant of `auto`. docs/methods.md uses the statistical ones in its statement."""

# Statistical constants: these define the estimator.

# The weight of a table's covariance with the outcome, relative to 1 for all other tables together.
DEFAULT_OUTCOME_WEIGHT = 0.5
# A table's ridge is RIDGE * sqrt(dimension / sample_count).
RIDGE = 0.3
# The prior of the features that screening dropped is this quantile of those that it kept.
AXIS_PRIOR_QUANTILE = 0.1
# The penalty on the variance that a score shares with the scores of earlier components.
OVERLAP_PENALTY = 0.3
# A block joins a component if its test passes at TRAINING_ALPHA, and its correlation is at least
# MIN_RELATIVE_CORRELATION times that of the component's first two blocks.
TRAINING_ALPHA = 0.01
MIN_RELATIVE_CORRELATION = 0.25
# For a dense component, that test uses this many principal axes of the table.
TEST_AXIS_COUNT = 10
# The fixed support sizes. The first is the default.
SUPPORT_SIZES = (30, 10)
# Backward elimination ranks features by a regression with this ridge, which is large so that
# near-duplicate features get similar ranks in every sample.
ELIMINATION_RIDGE = 2.0
# It soft-thresholds their covariances at this fraction of the largest one.
ELIMINATION_THRESHOLD = 0.1
# Drivers are separate if this fraction of a table's squared loadings is on each feature's main
# component. A component then drops its other features if this fraction of its variance remains.
MIN_SIMPLICITY = 0.9
# The expected number of false features that the extended BIC admits to a table's support.
FALSE_FEATURE_COUNT = 0.03
# With fewer samples for each feature, the likelihood ratio is far from its χ² distribution.
MIN_SAMPLES_PER_FEATURE = 5
# A rotation of the subset is accepted if it sets at least this fraction of the weights to 0,
# and no table loses more of -log(1 - r²) for each component than this, beyond chance.
MIN_ZERO_FRACTION, MAX_LIKELIHOOD_LOSS = 0.4, 0.05
# A neighbour in the precision estimate must add this multiple of log p to twice the log-likelihood.
NEIGHBOUR_PENALTY = 2.5
# A pair of blocks with fewer samples in common is not used.
MIN_SHARED_SAMPLES = 6
# Each factor of 3 in support size, within SIZE_RANGE, must raise a correlation r by
# SIZE_PENALTY * r * (1 - r²). A support shorter than the default is also charged standard errors.
SIZE_PENALTY, SIZE_RANGE, SHORTER_SUPPORT_Z = 0.08, (5, 300), 1.0
# A component counts in the choice of the subset if its correlation has this z-score.
SIGNAL_Z = 2.0
# A component is eligible if the earlier components leave this fraction of its variance.
MIN_RESIDUAL_VARIANCE = 0.5

# Search budgets: these trade time against the chance of missing the optimum.

# The precision estimate seeks up to NEIGHBOUR_COUNT neighbours on NEIGHBOUR_ROW_COUNT rows.
NEIGHBOUR_COUNT, NEIGHBOUR_ROW_COUNT = 4, 160
# The features of each table that the plain and the precision-adjusted screens keep.
PLAIN_SCREEN_SIZE, ADJUSTED_SCREEN_SIZE = 400, 50
# SEED_COUNT seeds are grown to SEED_SIZE features, and the best KEPT_SEED_COUNT start a search.
SEED_COUNT, SEED_SIZE, KEPT_SEED_COUNT = 64, 8, 3
# The top features of each screen start searches too: this many for each component.
START_SIZES = (3, 10)
# The cost of the stepwise search is quadratic in the support size.
MAX_SUBSET_SIZE = 100
# The features outside a support that one pass offers: by their plain and their adjusted gain.
ENTERING_COUNT, ADJUSTED_ENTERING_COUNT = 40, 4
# The iteration limit of every alternating search, and the change at which probabilities converged.
MAX_ITERATIONS, PROBABILITY_TOLERANCE = 10, 0.05
# The features of each table from which backward elimination starts.
WORKING_SET_SIZE = 150
# Longer supports are solved in a subspace with one dimension for SAMPLES_PER_DIMENSION samples.
SAMPLES_PER_DIMENSION, DIMENSION_RANGE = 10, (50, 200)
# On a large dataset, a table with at most this many features is not screened.
MAX_UNSCREENED_FEATURES = 1200
# There, the subsets of up to this rank each nominate this many features for each score.
NOMINATING_RANK, NOMINATED_PER_SCORE = 5, 100
# The shared plain screen nominates slightly more features than a lane's own screen keeps.
NOMINATED_PLAIN_COUNT = 450
# It skips products below the level at which noise fills that count this many times.
NOISE_MULTIPLE = 2
# The shared factors of this many leading axes of each table nominate features too.
NOMINATING_AXIS_COUNT = 10
# Folds are adjusted separately if that uses at most this fraction of the degrees of freedom.
MAX_ADJUSTMENT_FRACTION = 0.25
