"""Tables that several test modules use."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import yaml

from scca.arrays.prepared import Prepared
from scca.pipeline.loading import load_plans
from scca.simulation import Design, simulate

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "example" / "nutrimouse"


def standardised(table):
    table = np.asarray(table, float)
    return np.asfortranarray((table - table.mean(axis=0)) / table.std(axis=0))


def prepared(*tables):
    return [Prepared.of(standardised(table)) for table in tables]


def nutrimouse():
    return [pd.read_csv(EXAMPLE / f"{name}.csv", index_col=0) for name in "xy"]


def planted(seed=0, **design):
    """Two strong pairs in small tables, unless the design says otherwise."""
    return simulate(Design(**{"n": 100, "p": 12, "sparsity": 3} | design), seed)


def named(drawn):
    samples = [f"s{i}" for i in range(len(drawn.x))]
    x_names, y_names = drawn.truth.feature_names
    return pd.DataFrame(drawn.x, samples, x_names), pd.DataFrame(drawn.y, samples, y_names)


def noise(seed, n, p):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((n, p)), rng.standard_normal((n, p))


def counts(seed, n=80, p=60):
    """Two independent tables of reads that share only each sample's depth."""
    rng = np.random.default_rng(seed)
    depth = rng.lognormal(0, 0.7, (n, 1))
    means = [depth * rng.lognormal(1.5, 1.5, p) * rng.gamma(5, 0.2, (n, p)) for _ in "xy"]
    return [rng.poisson(mean).astype(float) for mean in means]


def canonical_correlations(x, y):
    """By QR, which the package itself never uses for this."""
    qx, qy = (np.linalg.qr(table - table.mean(axis=0))[0] for table in (x, y))
    return np.linalg.svd(qx.T @ qy, compute_uv=False)


def load_plan(config, local=True, in_job=False):
    """The plan that the Snakefile would get, without starting Snakemake."""
    workflow = SimpleNamespace(
        basedir=ROOT,
        is_main_process=not in_job,
        config_settings=SimpleNamespace(configfiles=[], config={}, config_args=[]),
        resource_settings=SimpleNamespace(nodes=None if local else 10),
        storage_settings=SimpleNamespace(default_storage_provider=None),
    )
    studies = yaml.safe_load((ROOT / "config/studies.yaml").read_bytes())
    return load_plans(studies | config, workflow, None)[0]
