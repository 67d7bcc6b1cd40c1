"""Each pair's own list, its discoveries and its interval, beside mixOmics and dense ridge CCA.

    uv run --group benchmarks python benchmarks/lists.py DATA [PART ...] [--rscript PATH]

DATA holds the folders that `real_tables.py` names. `--tuning --first-seed 100` gives the tables and
seeds that the constants were tuned on. The peers' fits are kept in `--cache`.
`Rscript` must be able to load mixOmics (conda-forge has r-mixomics).
"""

from functools import partial

import numpy as np
import pandas as pd
import real_tables as real
from common import Args, run_parts, seeds, show

import scca
from scca.results.results import Results
from scca.simulation import Design, simulate

PAIRS, Z = 3, 1.96
MODULES = Design(
    n=400, p=200, sparsity=15, correlations=(0.82, 0.8, 0.78), weights="equal", covariance="ar0.5"
)
MONOCYTE_GENES = ["LYZ", "S100A8", "S100A9"]


def model(rank: int | str, **settings: object) -> scca.SparseCCA:
    """For tables that are logged already."""
    return scca.SparseCCA(rank, x_transform="none", y_transform="none", **settings)


def evaluated(rank: int | str, x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Results:
    return scca.evaluate(model(rank), x, y, groups=groups, baseline=False)


def tables(args: Args) -> list[str]:
    return real.TUNING if args.tuning else real.REPORTED


def splits(args: Args, name: str, count: int) -> list[real.Split]:
    return [real.split(args.data, name, seed) for seed in seeds(args, count)]


def fitted(some: list[real.Split], **settings: object) -> list[np.ndarray]:
    fits = (model(PAIRS, **settings).fit(*s.seen, groups=s.groups[s.training]) for s in some)
    return [np.vstack([fit.x_weights_, fit.y_weights_]) for fit in fits]


def lists(args: Args) -> None:
    """Test correlation, steadiness and length, with 10 features, by default and with all."""
    rows, lengths = {}, []
    for name in tables(args):
        some, row = splits(args, name, 10), rows.setdefault(name, {})
        peers = {
            "spls10": partial(real.spls, some, PAIRS, 10, args.rscript),
            "ridge": lambda some=some: [real.dense_ridge(one, PAIRS) for one in some],
        }
        stacked = {
            peer: real.cached(args.cache / f"{name}-{peer}-{args.first_seed}-{len(some)}.npz", work)
            for peer, work in peers.items()
        }
        stacked["scca10"] = fitted(some, features_per_component=10)
        stacked["scca all"] = fitted(some, features_per_component="all")
        stacked["scca"] = fitted(some)
        for method, found in stacked.items():
            runs = [(s, *np.split(w, [s.x.shape[1]])) for s, w in zip(some, found, strict=True)]
            row[method] = np.mean([s.added(x, y, PAIRS) for s, x, y in runs])
            if method not in ("ridge", "scca all"):
                row[f"{method} steady"] = real.steadiness([s.lists(x) for s, x, _ in runs])
        own = np.ravel([np.count_nonzero(w, axis=0) for run in runs for w in run[1:]])
        row["median list"] = np.median(own)
        lengths.extend(own)
    show("Mean test correlation of three pairs, and steadiness", rows)
    print(f"median of all default lists: {np.median(lengths):g}")


def decoys(args: Args) -> None:
    """X beside a copy with its rows shuffled together; the number of pairs is left to scca."""
    rows = {}
    for name in tables(args):
        x, y, groups = real.load(args.data, name)
        shares = []
        for seed in seeds(args, 3):
            both = np.hstack([x, np.random.default_rng(seed).permutation(x)])
            found = evaluated("auto", both, y, groups)
            features, fake = found.x_features, np.arange(both.shape[1]) >= x.shape[1]
            for k in range(1, found.n_components + 1):
                listed, hits = features[f"weight_{k}"] != 0, features[f"q_value_{k}"] <= 0.05
                false = (fake & hits).sum() / max(hits.sum(), 1)
                shares.append((fake[listed].mean(), false, hits.sum()))
        means = np.mean(shares, axis=0) if shares else [np.nan] * 3
        rows[name] = dict(zip(("of lists", "of discoveries", "discoveries"), means, strict=True))
        rows[name]["pairs"] = len(shares) / len(seeds(args, 3))
    show("The share of decoys", rows)


def noise(args: Args) -> None:
    """Discoveries, and the quoted correlations, where the tables are independent."""
    hits, quoted = [], []
    for seed in seeds(args, 500):
        x, y = np.random.default_rng(seed).standard_normal((2, 100, 30))
        found = evaluated(2, x, y, np.arange(100))
        q_values = pd.concat([found.x_features, found.y_features]).filter(like="q_value")
        hits.append((q_values <= 0.05).any(axis=None))
        quoted.append(found.heldout_correlation)
    mean, error = np.mean(quoted, axis=0), np.std(quoted, axis=0) / np.sqrt(len(quoted))
    print(f"\nnoise: a discovery in {np.mean(hits):.3f} of {len(hits)} runs")
    print(f"mean quoted correlations {mean.round(4)}, standard errors {error.round(4)}", flush=True)


def nuisance(args: Args) -> None:
    """False discoveries beside a real pair, where null features share a confounder or subjects."""
    rows = {}
    for kind in ("confounder", "groups"):
        shares, powers = [], []
        for seed in seeds(args, 40):
            rng = np.random.default_rng(seed)
            groups = np.arange(150) // (5 if kind == "groups" else 1)
            age, signal = rng.standard_normal(150), rng.standard_normal(150)[groups]
            x, y = rng.standard_normal((2, 150, 60)) + rng.standard_normal((2, 150, 60))[:, groups]
            for table in (x, y):
                table[:, :10] += 1.5 * signal[:, None]
                table += 2 * (kind == "confounder") * age[:, None]
            declared = age[:, None] if kind == "confounder" else None
            found = scca.evaluate(model(1), x, y, declared, groups, baseline=False)
            hits = found.x_features.q_value_1.to_numpy() <= 0.05
            shares.append(hits[10:].sum() / max(hits.sum(), 1))
            powers.append(hits[:10].mean())
        rows[kind] = {"false share": np.mean(shares), "power": np.mean(powers)}
    show("Discoveries", rows)


def modules(args: Args) -> None:
    def sets(x: np.ndarray, y: np.ndarray) -> set[tuple[int, ...]]:
        return {tuple(np.flatnonzero(column)) for column in np.vstack([x, y]).T}

    pure = []
    for seed in seeds(args, 50):
        drawn = simulate(MODULES, seed)
        fit, truth = model(3).fit(drawn.x, drawn.y), drawn.truth
        # Normalising the true weights leaves a trace of each module in the others.
        true = sets(np.abs(truth.x_weights) > 0.2, np.abs(truth.y_weights) > 0.2)
        pure.append(sets(fit.x_weights_, fit.y_weights_) == true)
    print(f"\nall six lists are exactly a module in {np.mean(pure):.2f} of {len(pure)} runs")


def drivers(args: Args) -> None:
    """The largest fraction of each component's squared marker weights on one chromosome."""
    markers, metabolites, marker_map = (
        pd.read_csv(args.data / f"arabidopsis_mqtl/{stem}.csv.gz", index_col=0)
        for stem in ("genotypes", "metabolites", "map")
    )
    rows = {}
    for seed in seeds(args, 10):
        result = scca.evaluate(scca.SparseCCA(random_state=seed), markers, metabolites)
        squares = result.x_features.filter(regex="^weight_[123]$") ** 2
        by_chromosome = squares.groupby(marker_map.chromosome).sum()
        rows[f"seed {seed}"] = (by_chromosome.max() / by_chromosome.sum()).to_dict()
    show("arabidopsis_mqtl", rows)


def coverage(args: Args) -> None:
    """Whether a test correlation is within the quoted interval, widened by its own Fisher error."""
    rows = {}
    for name in tables(args):
        runs = []
        for one in splits(args, name, 6):
            found = evaluated(4, *one.seen, one.groups[one.training])
            x, y = (
                features.filter(like="weight_").div(features.sd, axis=0).fillna(0).to_numpy()
                for features in (found.x_features, found.y_features)
            )
            test, quoted = ~one.training, np.arctanh(found.heldout_correlation)
            half = np.diff(np.arctanh(found.heldout_interval))[:, 0] / 2
            allowed = np.hypot(half, Z / np.sqrt(test.sum() - 3))
            added = np.arctanh(one.added(x, y, 4))
            plain = np.arctanh(real.correlations(one.x[test] @ x, one.y[test] @ y))
            width = np.diff(found.heldout_interval)[:, 0]
            agree = [np.abs(z - quoted) <= allowed for z in (added, plain)]
            runs.append([*agree, width, np.tanh(added) - np.tanh(quoted)])
        names = "what a pair adds", "its plain scores", "width", "test less quoted"
        rows[name] = dict(zip(names, np.mean(runs, axis=(0, 2)), strict=True))
    show("Agreement with the quoted interval, four pairs", rows)


def first_pair(args: Args) -> None:
    """The first pair alone and among five; and what exchanging the tables changes."""
    rows = {}
    for name in ("breast_protein", "liver_toxicity", "adrenal_rna_mirna", "infant_gut"):
        x, y, groups = real.load(args.data, name)
        alone, among = (evaluated(rank, x, y, groups) for rank in (1, 5))
        exchanged = evaluated(5, y, x, groups)
        weights = [f.filter(like="weight_").abs() for f in (among.x_features, exchanged.y_features)]
        figures = among.heldout_correlation - exchanged.heldout_correlation
        rows[name] = {
            "alone": alone.heldout_correlation[0],
            "among five": among.heldout_correlation[0],
            "exchanged: weights": np.abs(np.subtract(*(w.to_numpy() for w in weights))).max(),
            "exchanged: figures": np.abs(figures).max(),
        }
    show("The first pair's quoted correlation; the largest changes on exchanging", rows)


def monocytes(args: Args) -> None:
    """On the raw counts, with default settings."""
    found = scca.evaluate(scca.SparseCCA(), *real.raw_pbmc(args.data), baseline=False)
    genes = found.x_features
    print(f"\npbmc_10x\n{found.pairs.round(2).to_string()}")
    k = 1 + genes.loc["LYZ"].filter(like="heldout_loading").abs().to_numpy().argmax()
    hits = genes[genes[f"q_value_{k}"] <= 0.05]
    places = hits[f"heldout_loading_{k}"].abs().rank(ascending=False)
    table = genes.loc[MONOCYTE_GENES, [f"weight_{k}", f"q_value_{k}", f"frequency_{k}"]]
    print(f"pair {k}: {len(hits)} discoveries, led by {', '.join(places.nsmallest(15).index)}")
    print(table.assign(place=places).to_string(), flush=True)


def main() -> None:
    parts = lists, decoys, noise, nuisance, modules, drivers, coverage, first_pair, monocytes
    run_parts(parts, __doc__)


if __name__ == "__main__":
    main()
