"""Studies whose tables are not associated, beyond what is declared or technical.

Each function draws the arguments of `scca.evaluate`, with the estimator's under "settings".
"""

from typing import Any

import numpy as np
import pandas as pd
from common import real_table
from scipy.signal import lfilter

N, P = 100, 30
Study = dict[str, Any]
Rng = np.random.Generator


def gaussian(rng: Rng, n: int = N, p: int = P) -> Study:
    return {"X": rng.standard_normal((n, p)), "Y": rng.standard_normal((n, p))}


def lognormal(rng: Rng) -> Study:
    return {name: np.exp(1.5 * table) for name, table in gaussian(rng).items()}


def sparse_counts(rng: Rng) -> Study:
    return {name: rng.poisson(rng.gamma(0.15, 3, (N, P))) for name in "XY"}


def shared_depth(rng: Rng, n: int = N, abundance: float = 1.0) -> Study:
    depth = rng.lognormal(0, 0.7, (n, 1))
    means = {name: depth * rng.lognormal(abundance, 1.5, 2 * P) for name in "XY"}
    return {name: rng.poisson(mean * rng.gamma(5, 0.2, mean.shape)) for name, mean in means.items()}


def fractional_counts(rng: Rng) -> Study:
    return {
        name: t + (t > 0) * (rng.random(t.shape) < 0.03) * rng.uniform(-1, 1, t.shape)
        for name, t in shared_depth(rng, abundance=3).items()
    }


def shared_dilution(rng: Rng, n: int = N) -> Study:
    dilution, spread = rng.normal(0, rng.uniform(0.3, 1), (n, 1)), rng.uniform(0.3, 1.5)
    tables = gaussian(rng, n, 40).items()
    return {name: np.exp(rng.normal(8, 2, 40) + dilution + spread * t) for name, t in tables}


def dilution_below_detection(rng: Rng) -> Study:
    """The lowest third of each feature is written as 0 in X, and left empty in Y."""
    x, y = shared_dilution(rng).values()
    return {
        "X": np.where(x < np.quantile(x, 1 / 3, axis=0), 0, x),
        "Y": np.where(y < np.quantile(y, 1 / 3, axis=0), np.nan, y),
    }


def sparse_proportions(rng: Rng) -> Study:
    depth = rng.lognormal(6, 0.8, N).astype(int) + 20
    tables = {}
    for name in "XY":
        shares = rng.lognormal(rng.normal(0, 2, 2 * P), 1, (N, 2 * P))
        tables[name] = rng.multinomial(depth, shares / shares.sum(axis=1)[:, None]) / depth[:, None]
    return tables


def sparse_proportions_clr(rng: Rng) -> Study:
    return sparse_proportions(rng) | {"settings": {"x_transform": "clr", "y_transform": "clr"}}


def entered_twice(rng: Rng) -> Study:
    tables = gaussian(rng, N // 2).items()
    return {name: np.tile(t, (2, 1)) + 0.05 * rng.standard_normal((N, P)) for name, t in tables}


def two_zeroed_rows(rng: Rng) -> Study:
    return {name: (t + 8) * (np.arange(N) >= 2)[:, None] for name, t in gaussian(rng).items()}


def _driven(rng: Rng, causes: np.ndarray, declared: Any, strength: float = 1.5) -> Study:
    """Noise, plus an effect of each column of `causes` on every feature."""
    tables = gaussian(rng, len(causes)).items()
    effects = {
        name: t + causes @ rng.normal(0, strength, (causes.shape[1], P)) for name, t in tables
    }
    return effects | {"confounders": declared}


def confounded(rng: Rng, n: int = N) -> Study:
    confounders = np.column_stack([rng.standard_normal(n), rng.integers(0, 2, n)])
    return _driven(rng, confounders, confounders)


def confounded_missing(rng: Rng) -> Study:
    study, gappy = confounded(rng), rng.random((N, 1)) < 0.25
    for name in "XY":
        study[name][gappy & (rng.random((N, P)) < 0.5)] = np.nan
    return study


def numbered_batch(rng: Rng, count: int = 4) -> Study:
    batch = rng.integers(count, size=N)
    return _driven(rng, np.eye(count)[batch], batch + 1)


def curved_age(rng: Rng, n: int = N) -> Study:
    u = rng.standard_normal((n, 1))
    return _driven(rng, 0.7 * u + 0.3 * (u**2 - 1), 50 + 10 * u)


def sex_by_age(rng: Rng) -> Study:
    u, sex = rng.standard_normal(N), rng.integers(0, 2, N)
    return _driven(rng, np.column_stack([u, sex, u * sex]), np.column_stack([50 + 10 * u, sex]))


def multiplied_intensities(rng: Rng) -> Study:
    study, spread = confounded(rng), rng.uniform(0.2, 0.7)
    return study | {name: np.exp(rng.normal(8, 2, P) + spread * study[name]) for name in "XY"}


def liver_within_times(rng: Rng) -> Study:
    x, y, sheet = (
        real_table(f"liver_toxicity/{f}") for f in ("x.csv.gz", "y.csv.gz", "samples.csv")
    )
    time = sheet["Time.Group"][x.index].to_numpy()
    order = np.empty(len(time), int)
    order[np.argsort(time, kind="stable")] = np.lexsort((rng.random(len(time)), time))
    return {"X": x.to_numpy(), "Y": y.loc[x.index].to_numpy()[order], "confounders": time}


def grouped(rng: Rng, subjects: int = 25, size: int = 4) -> Study:
    groups = np.arange(subjects * size) // size
    tables = gaussian(rng, len(groups)).items()
    shifted = {name: t + 1.5 * rng.standard_normal((subjects, P))[groups] for name, t in tables}
    return shifted | {"groups": groups}


def subject_confounders(rng: Rng) -> Study:
    study = grouped(rng, 20, 5)
    traits = np.column_stack([rng.standard_normal(20), rng.integers(0, 2, 20)])[study["groups"]]
    effects = {name: study[name] + traits @ rng.normal(0, 1.5, (2, P)) for name in "XY"}
    return study | effects | {"confounders": traits}


def site_spread(rng: Rng, n: int = N) -> Study:
    wide = rng.permutation(n) < rng.uniform(0.2, 0.5) * n
    tables = gaussian(rng, n).items()
    spread = {name: (t + rng.normal(size=P)) * (1 + 2 * wide[:, None]) for name, t in tables}
    return spread | {"confounders": pd.DataFrame({"site": np.where(wide, "b", "a")})}


def _series(rng: Rng) -> Study:
    tables = gaussian(rng, N + 50).items()
    return {name: lfilter([1], [1, -0.8], t, axis=0)[50:] for name, t in tables}


def series_with_day(rng: Rng) -> Study:
    return _series(rng) | {"confounders": np.arange(N)}


def series_with_time(rng: Rng) -> Study:
    return _series(rng) | {"time": np.arange(N)}


def before_and_after(rng: Rng) -> Study:
    return grouped(rng, 30, 2) | {"settings": {"within_groups": True}}


def shuffled_outcome(rng: Rng, shares: tuple[float, ...] = (1 / 3,) * 3, n: int = 72) -> Study:
    """Two tables that share a factor, and classes that have nothing to do with them."""
    tables = rng.standard_normal((2, n, 20))
    tables[:, :, :5] += rng.standard_normal((n, 1))
    classes = np.repeat(np.arange(len(shares)), np.round(np.multiply(shares, n)).astype(int))
    return {"X": dict(zip("ab", tables, strict=True)), "Y": rng.permutation(classes)}


def outcome_of_groups(rng: Rng) -> Study:
    study, groups = shuffled_outcome(rng), np.arange(72) // 3
    tables = {
        name: table + rng.standard_normal((24, 20))[groups] for name, table in study["X"].items()
    }
    return {"X": tables, "Y": rng.permutation(np.arange(24) % 2)[groups], "groups": groups}


def outcome_of_a_confounder(rng: Rng) -> Study:
    study, age = shuffled_outcome(rng), rng.standard_normal((72, 1))
    tables = {name: table + age * rng.standard_normal(20) for name, table in study["X"].items()}
    return {"X": tables, "Y": age[:, 0] + 0.5 * rng.standard_normal(72) > 0, "confounders": age}


def shuffled_number(rng: Rng) -> Study:
    return shuffled_outcome(rng) | {"Y": rng.lognormal(size=72)}


def shuffled_survival(rng: Rng) -> Study:
    return shuffled_outcome(rng) | {"Y": rng.exponential(size=72), "event": rng.random(72) < 0.5}


def three_tables(rng: Rng) -> Study:
    tables = rng.standard_normal((3, 100, 30))
    tables[2, :30] = np.nan
    return {"X": dict(zip("abc", tables, strict=True))}


def large(rng: Rng) -> Study:
    """Past the size from which the lanes share their passes, with a confounder of both tables."""
    age = rng.standard_normal((200, 1))
    tables = {name: rng.standard_normal((200, p)) + age for name, p in (("X", 10_000), ("Y", 30))}
    return tables | {"confounders": age}
