"""Other sparse CCA tools, each tuned by its own means. cca-zoo is in the `benchmarks` group.

R's PMA takes part if `Rscript` on the PATH can load it (conda-forge has r-pma).
"""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from cca_zoo.linear import RidgeCCA
from cca_zoo.model_selection import GridSearchCV
from cca_zoo.sparse import IPLSCCA, PMDCCA
from common import timed

ALPHAS = [0.03, 0.05, 0.08, 0.12, 0.18, 0.27]
PMA_SCRIPT = """
suppressMessages(library(PMA)); set.seed(0); k <- as.integer(commandArgs(TRUE)[1])
x <- as.matrix(read.table("x")); y <- as.matrix(read.table("y"))
grid <- c(0.06, 0.08, seq(0.1, 0.9, 0.1))
took <- system.time({
  best <- CCA.permute(x, y, "standard", "standard", grid, grid, trace = FALSE)
  fit <- CCA(x, y, "standard", "standard", best$bestpenaltyx, best$bestpenaltyz, k, trace = FALSE)
})[["elapsed"]]
write.table(rbind(fit$u, fit$v), "w", row.names = FALSE, col.names = FALSE)
cat(took, best$bestpenaltyx)
"""


@dataclass(frozen=True)
class Fitted:
    """Weights of the standardised tables, the seconds with tuning, and the tuned value."""

    x: np.ndarray
    y: np.ndarray
    seconds: float
    tuned: object = None


Fitter = Callable[[np.ndarray, np.ndarray, int], Fitted]


def cca_zoo(
    model: type, name: str, grid: list[float], x: np.ndarray, y: np.ndarray, rank: int
) -> Fitted:
    seeded = {} if model is RidgeCCA else {"random_state": 0}
    search = GridSearchCV(model(rank, **seeded), {name: grid}, cv=5)
    with warnings.catch_warnings(action="ignore"):
        _, seconds = timed(lambda: search.fit([x, y]))
    return Fitted(*search.best_estimator_.weights_, seconds, search.best_params_[name])


def pma(x: np.ndarray, y: np.ndarray, rank: int) -> Fitted:
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "x"), x)
        np.savetxt(Path(folder, "y"), y)
        Path(folder, "fit.R").write_text(PMA_SCRIPT)
        run = subprocess.run(
            ["Rscript", "fit.R", str(rank)], cwd=folder, capture_output=True, check=True
        )
        weights = np.loadtxt(Path(folder, "w"), ndmin=2)
    return Fitted(*np.split(weights, [x.shape[1]]), *map(float, run.stdout.split()))


def peers() -> dict[str, Fitter]:
    shrinkages = [0.001, 0.01, 0.1, 0.3, 0.6, 0.9, 0.99]
    found: dict[str, Fitter] = {
        "IPLSCCA": partial(cca_zoo, IPLSCCA, "alpha", ALPHAS),
        "PMDCCA": partial(cca_zoo, PMDCCA, "l1_bound", [0.06, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0]),
        "RidgeCCA": partial(cca_zoo, RidgeCCA, "shrinkage", shrinkages),
    }
    probe = ["Rscript", "-e", "library(PMA)"]
    if shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0:
        found["PMA"] = pma
    return found
