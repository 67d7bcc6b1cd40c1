"""Studies with a plain association, drawn as those of nulls.py are."""

import numpy as np
from common import real_table
from nulls import N, P, Rng, Study, gaussian
from scipy.signal import lfilter

from scca.simulation import Design, simulate


def sparse_signal(rng: Rng, n: int = 120, p: int = 60, strength: float = 0.85) -> Study:
    design = Design(n=n, p=p, sparsity=3, correlations=(strength,), weights="equal")
    drawn = simulate(design, int(rng.integers(2**32)))
    return {"X": drawn.x, "Y": drawn.y}


def signal_within_subjects(rng: Rng) -> Study:
    """The same signal in 40 subjects of 3 rows, with every subject's means taken out."""
    tables = {name: table.reshape(40, 3, -1) for name, table in sparse_signal(rng).items()}
    centred = {name: (t - t.mean(axis=1)[:, None]).reshape(120, -1) for name, t in tables.items()}
    return centred | {"groups": np.arange(120) // 3}


def signal_and_two_outliers(rng: Rng) -> Study:
    sizes = np.where(np.arange(120) < 2, 30, 1)[:, None]
    return {name: table * sizes for name, table in sparse_signal(rng).items()}


def _module(rng: Rng, n: int, size: int, loading: float, p: int = P) -> Study:
    """The first `size` features of both tables follow one factor."""
    module = loading * rng.standard_normal((n, 1)) * (np.arange(p) < size)
    return {name: table + module for name, table in gaussian(rng, n, p).items()}


def triplicates(rng: Rng, subjects: int) -> Study:
    """Each table has a factor of its own, and the two correlate at 0.88 over the subjects."""
    groups, (shared, *own) = np.arange(3 * subjects) // 3, rng.standard_normal((3, subjects, 1))
    factors = [0.88**0.5 * shared + 0.12**0.5 * part for part in own]
    noise = gaussian(rng, subjects).items()
    tables = [
        (name, t + 2 * f * (np.arange(P) < 10)) for (name, t), f in zip(noise, factors, strict=True)
    ]
    rows = {name: t[groups] + 0.4 * rng.standard_normal((len(groups), P)) for name, t in tables}
    return rows | {"groups": groups}


def small_counts(rng: Rng, n: int) -> Study:
    depth = rng.lognormal(0, 0.5, (n, 1))
    tables = _module(rng, n, 10, 2.0, 2 * P).items()
    return {
        name: rng.poisson(depth * np.exp(rng.normal(3, 1, 2 * P) + 0.4 * t)) for name, t in tables
    }


def two_clusters(rng: Rng) -> Study:
    shift = np.where(np.arange(25) < 12, -1.5, 1.5)[:, None] * (np.arange(P) < 6)
    return {name: table + shift for name, table in gaussian(rng, 25).items()}


def twenty_rows(rng: Rng, folder: str) -> Study:
    x, y = (real_table(f"{folder}/{name}.csv.gz") for name in "xy")
    rows = rng.choice(x.index, 20, replace=False)
    return {"X": x.loc[rows], "Y": y.loc[rows]}


def rising_counts(rng: Rng) -> Study:
    """Twelve absolute counts all rise with a factor of Y."""
    factor, y = rng.standard_normal((N, 1)), rng.standard_normal((N, P))
    means = rng.lognormal(3, 1, 12) * np.exp(0.7 * factor) * rng.gamma(10, 0.1, (N, 12))
    return {"X": rng.poisson(means), "Y": y + factor * (np.arange(P) < 5)}


def on_the_log_scale(rng: Rng) -> Study:
    return _module(rng, N, 5, 1.5)


def lognormal_signal(rng: Rng) -> Study:
    """The same tables as a lab would hold them, with a log-SD of 1.5 in every feature."""
    tables = on_the_log_scale(rng).items()
    return {name: np.exp(1.5 * table / table.std(axis=0)) for name, table in tables}


def signal_in_a_series(rng: Rng) -> Study:
    tables = _module(rng, N + 50, 5, 1.5).items()
    series = {name: lfilter([1], [1, -0.8], t, axis=0)[50:] for name, t in tables}
    return series | {"time": np.arange(N)}


def differences(rng: Rng) -> Study:
    """The changes of 30 subjects, faint enough that their power is not 1."""
    return _module(rng, 30, 4, 0.9)


def changes_within_subjects(rng: Rng) -> Study:
    """The same changes, on top of each subject's own values."""
    changes, before = differences(rng), gaussian(rng, 30)
    rows = {name: np.vstack([3 * before[name], 3 * before[name] + changes[name]]) for name in "XY"}
    return rows | {"groups": np.arange(60) % 30, "settings": {"within_groups": True}}
