"""Level, power, coverage and choice of rank of the default method.

uv run python benchmarks/calibration.py [--runs 500] [--first-seed 0] [SCENARIO ...]

The scenarios on real tables run if SCCA_DATA names a folder that has them.
"""

import argparse
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import generators
import nulls
import numpy as np
import signals
from threadpoolctl import threadpool_limits

import scca
from scca.analysis import Analysis
from scca.data.dataset import Dataset
from scca.lanes.split import lane_name
from scca.results.results import Results
from scca.settings.analysis import FitSettings
from scca.simulation import Design, simulate

Draw = Callable[[nulls.Rng], nulls.Study]


def evaluate_study(draw: Draw, seed: int, rank: int = 1) -> Results:
    study = draw(np.random.default_rng(seed))
    estimator = scca.SparseMCCA if isinstance(study["X"], dict) else scca.SparseCCA
    model = estimator(rank, random_state=seed, **study.pop("settings", {}))
    with warnings.catch_warnings(action="ignore"):
        return scca.evaluate(model, **study, baseline=False)


def last_pair(draw: Draw, rank: int, seed: int) -> dict[str, float]:
    result = evaluate_study(draw, seed, rank)
    found = len(result.p_value) == rank
    return {
        "rejected": found and result.p_value[-1] <= 0.05,
        "held-out correlation": result.heldout_correlation[-1] if found else 0,
    }


def prediction(draw: Draw, seed: int) -> dict[str, float]:
    found = evaluate_study(draw, seed).prediction
    together = found.table.loc[["all tables"]]
    return {
        "rejected": found.p_value <= 0.05,
        **dict(zip(together.measure, together.value, strict=True)),
    }


def check_beyond_outcome(seed: int, is_survival: bool = False) -> dict[str, float]:
    draw = partial(generators.generate_lognormal_outcome, is_survival=is_survival)
    return {"rejected": (evaluate_study(draw, seed).agreement.p_value_beyond_outcome <= 0.05).any()}


def count_false_discoveries(seed: int, transform: str = "auto") -> dict[str, float]:
    def draw(rng: nulls.Rng) -> nulls.Study:
        settings = {"x_transform": transform}
        return generators.generate_compositional_counts(rng) | {"settings": settings}

    result = evaluate_study(draw, seed)
    names = result.discoveries("x", 1).index
    is_true = names[names != "overall level"].astype(int) < 5
    return {"false fraction": (~is_true).sum() / max(len(is_true), 1), "power": is_true.sum() / 5}


def check_claims(seed: int) -> dict[str, float]:
    result = evaluate_study(generators.generate_additive_tables, seed)
    return {
        "rejected": result.finding == "association",
        "outcome predicted": result.prediction.p_value <= 0.05,
    }


def coverage(correlation: float, seed: int) -> dict[str, float]:
    """Whether the interval holds the mean true correlation of the five fold models."""
    drawn = simulate(Design(n=120, p=60, sparsity=3, correlations=(correlation,)), seed)
    analysis = Analysis.start(Dataset.of(x=drawn.x, y=drawn.y), FitSettings(rank=1))
    selection, true = analysis.fit(), []
    for fold in range(analysis.split.count):
        name = lane_name(fold)
        found = selection.fitted[name][1][selection.chosen(1, fold)]
        recipes = analysis.split.lanes[name].recipes
        weights = [r.in_raw_units(w.dense(60)) for r, w in zip(recipes, found.weights, strict=True)]
        true.append(drawn.truth.correlation_of(*weights))
    low, high = analysis.evaluate(selection, baseline=False).heldout_interval[0]
    return {"covered": low <= np.mean(true) <= high}


def rank_found(rank: int, seed: int) -> dict[str, float]:
    correlations = (0.9, 0.85, 0.8)[:rank] or (0.0,)
    drawn = simulate(Design(n=200, p=60, correlations=correlations, covariance="ar0.3"), seed)
    return {"true rank found": scca.SparseCCA().fit(drawn.x, drawn.y).n_components_ == rank}


NULLS: dict[str, Draw] = {
    **{
        draw.__name__: draw
        for draw in (
            *(nulls.gaussian, nulls.lognormal, nulls.sparse_counts, nulls.shared_depth),
            *(nulls.fractional_counts, nulls.shared_dilution, nulls.sparse_proportions),
            *(
                nulls.sparse_proportions_clr,
                nulls.dilution_below_detection,
                nulls.entered_twice,
                nulls.two_zeroed_rows,
            ),
            *(nulls.confounded, nulls.confounded_missing, nulls.numbered_batch, nulls.curved_age),
            *(nulls.sex_by_age, nulls.multiplied_intensities, nulls.liver_within_times),
            *(nulls.grouped, nulls.subject_confounders, nulls.site_spread),
            *(nulls.series_with_day, nulls.series_with_time, nulls.before_and_after),
        )
    },
    "interaction_and_batch": generators.generate_confounder_interaction,
    "interaction": partial(generators.generate_confounder_interaction, declare_batch=False),
    "three_tables": nulls.three_tables,
    "large": nulls.large,
    "twelve_batches": partial(nulls.numbered_batch, count=12),
    "eight_subjects": partial(nulls.grouped, subjects=8, size=10),
    **{
        f"small_{draw.__name__}": partial(draw, n=30)
        for draw in (nulls.gaussian, nulls.shared_depth, nulls.curved_age, nulls.site_spread)
    },
}
OUTCOMES: dict[str, Draw] = {
    "shuffled_outcome": nulls.shuffled_outcome,
    "unequal_classes": partial(nulls.shuffled_outcome, shares=(0.85, 0.15)),
    "outcome_of_groups": nulls.outcome_of_groups,
    "outcome_of_a_confounder": nulls.outcome_of_a_confounder,
    "shuffled_number": nulls.shuffled_number,
    "shuffled_survival": nulls.shuffled_survival,
}
SIGNALS: dict[str, Draw] = {
    **{
        draw.__name__: draw
        for draw in (
            *(signals.sparse_signal, signals.signal_within_subjects),
            *(signals.signal_and_two_outliers, signals.two_clusters, signals.rising_counts),
            *(signals.signal_in_a_series, signals.differences, signals.changes_within_subjects),
            *(signals.on_the_log_scale, signals.lognormal_signal),
        )
    },
    **{f"triplicates_{n}": partial(signals.triplicates, subjects=n) for n in (16, 20)},
    **{f"counts_{n}": partial(signals.small_counts, n=n) for n in (20, 44)},
    **{f"{f}_20": partial(signals.twenty_rows, folder=f) for f in ("nutrimouse", "breast_tcga")},
}
# Each scenario, and its share of the runs.
SCENARIOS: dict[str, tuple[Callable[[int], dict[str, float]], float]] = {
    **{name: (partial(last_pair, draw, 1), 1) for name, draw in NULLS.items()},
    **{name: (partial(prediction, draw), 1) for name, draw in OUTCOMES.items()},
    "beyond_number": (check_beyond_outcome, 1),
    "beyond_survival": (partial(check_beyond_outcome, is_survival=True), 1),
    "compositions": (count_false_discoveries, 1),
    "compositions_clr": (partial(count_false_discoveries, transform="clr"), 1),
    "additive_tables": (check_claims, 1),
    "second_pair": (partial(last_pair, signals.sparse_signal, 2), 1),
    **{name: (partial(last_pair, draw, 1), 0.2) for name, draw in SIGNALS.items()},
    **{f"coverage_{c}": (partial(coverage, c), 0.2) for c in (0.0, 0.6, 0.85)},
    **{f"rank_{rank}": (partial(rank_found, rank), 0.1) for rank in range(4)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cores", type=int)
    args = parser.parse_args()
    with ProcessPoolExecutor(args.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        for name in args.scenarios:
            run, share = SCENARIOS[name]
            seeds = range(args.first_seed, args.first_seed + round(share * args.runs))
            try:
                rows = list(pool.map(run, seeds, chunksize=5))
            except FileNotFoundError as error:
                print(f"{name:24} skipped: there is no {error.filename}")
                continue
            means = (f"{key} {np.mean([row[key] for row in rows]):.3f}" for key in rows[0])
            print(f"{name:24} {len(rows):5} runs  {'  '.join(means)}", flush=True)


if __name__ == "__main__":
    main()
