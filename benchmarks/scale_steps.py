"""The steps that scale.py runs in a process each, in its folder. Prints seconds and a remark.

Those that are timed use only what version 0.1.0 has too, so that it can be timed beside.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import timed, warm_up
from large_tables import Shape, tables
from scipy import sparse

import scca

Timing = tuple[float, str]
# MOFA+ is fitted without the last fifth of the cells, and so is scca beside it.
TRAINING_SHARE = 0.8
# The third table is a noisy copy of so many features of Y.
THIRD_WIDTH = 100


def write(shape: Shape, _: None) -> Timing:
    """The tables as arrays for Python, and as files: CSV for the standard design, and else h5ad."""
    import anndata

    from scca.io.table_file import write_table

    (x, y, planted), seconds = timed(lambda: tables(shape))
    samples, rng = [f"s{i + 1}" for i in range(shape.n)], np.random.default_rng(0)
    np.save("planted.npy", planted)
    z = _dense(y[:, :THIRD_WIDTH]) + rng.standard_normal((shape.n, min(shape.m, THIRD_WIDTH)))
    for name, table in zip("xyz", (x, y, z), strict=True):
        features = [f"{name}{j + 1}" for j in range(table.shape[1])]
        if sparse.issparse(table):
            sparse.save_npz(f"{name}.npz", table, compressed=False)
        else:
            np.save(f"{name}.npy", np.ascontiguousarray(table))
        if shape.kind == "standard":
            write_table(Path(f"{name}.csv"), table, features, "%.3f")
        else:
            axes = (pd.DataFrame(index=names) for names in (samples, features))
            anndata.AnnData(table, *axes).write_h5ad(f"{name}.h5ad")
    first, rows = _dense(y[:, [0]]).ravel(), np.arange(shape.n)
    sheet = {
        "age": rng.normal(size=shape.n),
        "site": rng.choice(list("abc"), shape.n),
        "subject": rows // 4,
        "day": rows,
        "class": first > np.median(first),
        "survived": rng.exponential(np.exp(-(first - first.mean()) / first.std())),
        "died": 1 * (rng.random(shape.n) < 0.7),
    }
    pd.DataFrame(sheet, samples).to_csv("sheet.csv")
    return seconds, ""


def load(name: str) -> Any:
    return (
        sparse.load_npz(f"{name}.npz") if Path(f"{name}.npz").exists() else np.load(f"{name}.npy")
    )


def product(shape: Shape, _: None) -> Timing:
    """The best of three, into memory that is mapped already; of a part, if it is too large."""
    p = min(shape.p, 400_000_000 // max(shape.n, shape.m))
    x, y = (np.ones((shape.n, width), np.float32) for width in (p, shape.m))
    out = np.zeros((p, shape.m), np.float32)
    return shape.p / p * min(timed(lambda: np.matmul(x.T, y, out=out))[1] for _ in range(3)), ""


def _call(settings: dict[str, Any]) -> tuple[Any, list[Any], dict[str, Any]]:
    """The estimator for the workflow's settings, with the arguments of its `fit`."""
    tables = {name: load(name) for name in "xyz"[: 3 if settings.pop("more", None) else 2]}
    sheet = pd.read_csv(settings.pop("samples", "sheet.csv"), index_col=0).reset_index(drop=True)
    roles = {"group": "groups", "time": "time", "outcome": "y", "event": "event"}
    options = {role: sheet[settings.pop(name)] for name, role in roles.items() if name in settings}
    if confounders := settings.pop("confounders", None):
        options["confounders"] = sheet[confounders.split(",")]
    if settings.pop("missing_code", None):
        for table in tables.values():
            table[np.abs(np.abs(table) - 0.5) < 5e-4] = np.nan
    if len(tables) > 2 or "y" in options:
        return scca.SparseMCCA(**settings), [tables], options
    return scca.SparseCCA(settings.pop("rank", "auto"), **settings), [*tables.values()], options


def fit(shape: Shape, settings: dict[str, Any]) -> Timing:
    """Also leaves the model for `apply`, if it is the default one."""
    warm_up()
    is_default = not settings
    model, tables, options = _call(settings)
    try:
        seconds = timed(lambda: model.fit(*tables, **options))[1]
    except scca.InputError:
        return 0, "refused"
    if is_default:
        model.save("model.h5")
    used = (model.weights_["x"] if len(tables) == 1 else model.x_weights_).any(axis=1)
    planted = np.load("planted.npy")
    found = f"{used[planted].sum()} of {len(planted)} planted features among {used.sum()}"
    return seconds, f"{model.n_components_} pairs, {found}"


def transform(shape: Shape, _: None) -> Timing:
    model, x, y = scca.load("model.h5"), load("x"), load("y")
    return timed(lambda: model.transform(x, y))[1], ""


def beside_mofa(shape: Shape, tool: str) -> Timing:
    """The mean test correlation of two pairs. MOFA+'s best two factors are scored by table."""
    from scca.arrays import correlations

    warm_up()
    given, cut = [load("x"), load("y")], int(TRAINING_SHARE * shape.n)
    if tool == "scca":
        model, seconds = timed(lambda: scca.SparseCCA().fit(*(table[:cut] for table in given)))
        found = correlations(*model.transform(*(table[cut:] for table in given)))
    else:
        logged = [
            np.log1p(table / table.sum(axis=1)[:, None] * 1e4) for table in map(_dense, given)
        ]
        for table in logged:
            table -= table[:cut].mean(axis=0)
        weights, seconds = timed(lambda: _mofa([table[:cut] for table in logged]))
        scores = [table @ np.linalg.pinv(own).T for table, own in zip(logged, weights, strict=True)]
        best = np.argsort(-correlations(*(own[:cut] for own in scores)))
        found = correlations(*(own[cut:, best] for own in scores))
    return seconds, f"{tool}: test correlations {found[:2].round(3)}"


def _dense(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else table


def _mofa(views: list[np.ndarray]) -> list[np.ndarray]:
    from mofapy2.run.entry_point import entry_point

    mofa = entry_point()
    mofa.set_data_options(use_float32=True)
    mofa.set_data_matrix([[view] for view in views], likelihoods=["gaussian"] * len(views))
    mofa.set_model_options(factors=5)
    mofa.set_train_options(convergence_mode="fast", seed=0, quiet=True)
    mofa.build()
    mofa.run()
    return mofa.model.nodes["W"].getExpectation()


if __name__ == "__main__":
    steps = {step.__name__: step for step in (write, product, fit, transform, beside_mofa)}
    sizes, given = map(json.loads, sys.argv[2:])
    print("", " ".join(map(str, steps[sys.argv[1]](Shape(*sizes), given))), sep="\n")
