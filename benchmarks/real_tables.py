"""Pairs of real tables, logged where skewed; their splits; and the peers' cached fits."""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from scca.arrays import correlations
from scca.arrays.prepared import Prepared
from scca.solvers.ridge import ridge_cca

FILES = {
    "nutrimouse": ("nutrimouse", "x", "y"),
    "breast_mirna": ("breast_tcga", "x", "y"),
    "breast_protein": ("breast_tcga", "x", "protein"),
    "breast_mirna_protein": ("breast_tcga", "y", "protein"),
    "liver_toxicity": ("liver_toxicity", "x", "y"),
    "adrenal_rna_mirna": ("adrenal", "rna", "mirna"),
    "adrenal_rna_copies": ("adrenal", "rna", "copy_number"),
    "adrenal_mirna_copies": ("adrenal", "mirna", "copy_number"),
    "adrenal_rna_protein": ("adrenal", "rna", "protein"),
    "infant_gut": ("infant_gut", "x", "y"),
    "infant_t1d": ("infant_t1d", "x", "y"),
    "citeseq_pbmc": ("citeseq_pbmc", "x", "y"),
    "pbmc_10x": ("pbmc_10x", "x", "y"),
    "ibd_prism": ("ibd_two_cohorts", "prism_species", "prism_metabolites"),
    "ibd_dutch": ("ibd_two_cohorts", "dutch_species", "dutch_metabolites"),
    "cll_drugs_mutations": ("cll", "drugs", "mutations"),
    "cll_proteins_drugs": ("cll", "proteins", "drugs"),
    "pregnancy_proteins_rna": ("pregnancy", "plasma_somalogic", "cell_free_rna"),
    "pregnancy_proteins_immune": ("pregnancy", "plasma_somalogic", "immune_system"),
    "pregnancy_proteins_metabolites": ("pregnancy", "plasma_somalogic", "metabolomics"),
    "visium_brain": ("visium_brain", "genes", "image_features"),
}
TUNING, REPORTED = list(FILES)[:12], list(FILES)[12:]
SUBJECT_COLUMNS = {"infant_gut": "Subject", "infant_t1d": "Subject", "pregnancy": "subject"}
RIDGES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0)
SPLS_SCRIPT = """
suppressMessages(library(mixOmics)); a <- as.integer(commandArgs(TRUE))
read <- function(name, n) { v <- readBin(name, "double", file.size(name) / 8); matrix(v, n) }
for (i in seq_along(a[-(1:2)])) {
  x <- read(paste0("x", i), a[i + 2]); y <- read(paste0("y", i), a[i + 2])
  keep <- function(table) rep(min(a[2], ncol(table)), a[1])
  fit <- spls(x, y, a[1], mode = "canonical", keepX = keep(x), keepY = keep(y))
  writeBin(as.vector(rbind(fit$loadings$X, fit$loadings$Y)), paste0("w", i))
}
"""


@dataclass(frozen=True)
class Split:
    """Both tables, standardised on the training rows. `features` are the columns of X that vary."""

    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    training: np.ndarray
    features: np.ndarray

    @property
    def seen(self) -> tuple[np.ndarray, np.ndarray]:
        """The training rows."""
        return self.x[self.training], self.y[self.training]

    def added(self, x_weights: np.ndarray, y_weights: np.ndarray, rank: int) -> np.ndarray:
        """Each pair's test correlation, once earlier pairs are regressed out on the training rows.

        A pair that was not found counts as 0.
        """
        scores = []
        for s in (self.x @ x_weights, self.y @ y_weights):
            for k in range(1, s.shape[1]):
                s[:, k] -= s[:, :k] @ np.linalg.lstsq(s[self.training, :k], s[self.training, k])[0]
            scores.append(s[~self.training])
        return np.pad(correlations(*scores), (0, rank - x_weights.shape[1]))

    def lists(self, x_weights: np.ndarray) -> list[set[int]]:
        """Each pair's features of X."""
        return [set(self.features[column != 0]) for column in x_weights.T]


def raw_pbmc(data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    import anndata

    cells = anndata.read_h5ad(data / "pbmc_10x/pbmc_10k_protein_v3.h5ad")
    proteins = np.asarray(cells.obsm["protein_expression"])
    return cells.to_df(), pd.DataFrame(proteins, cells.obs_names, cells.uns["protein_names"])


def logged(table: pd.DataFrame, by_depth: bool) -> np.ndarray:
    """Logs of a skewed non-negative table, for the features that a tenth of the samples have."""
    values = table.to_numpy(float)
    if (values < 0).any() or table.skew().median() <= 1:
        return values
    if by_depth:
        values = values / values.sum(axis=1, keepdims=True)
    values = values[:, (values > 0).mean(axis=0) >= 0.1]
    return np.log(values + values.min(axis=0, where=values > 0, initial=np.inf) / 2)


@cache
def load(data: Path, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, Y and each row's subject."""
    folder, *stems = FILES[name]

    def read(stem: str) -> pd.DataFrame:
        path = next((data / folder).glob(f"{stem}.?sv*"))
        table = pd.read_csv(path, sep="\t" if ".tsv" in path.name else ",", index_col=0)
        return table.T.rename(index=lambda code: code[:12]) if folder == "adrenal" else table

    x, y = raw_pbmc(data) if name == "pbmc_10x" else map(read, stems)
    x, y = x.align(y, join="inner", axis=0)
    subjects = x.index
    if folder in SUBJECT_COLUMNS:
        subjects = read("samples")[SUBJECT_COLUMNS[folder]][x.index]
    if folder == "cll":  # Nearly every mutation has missing values.
        x, y = (t.dropna(axis=1, thresh=len(t) // 2).fillna(t.mean()) for t in (x, y))
    sequenced = "infant" in name or "pbmc" in name or "visium" in name, "pbmc" in name
    tables = (
        logged(table.dropna(axis=1), depth or stem == "mirna")
        for table, depth, stem in zip((x, y), sequenced, stems, strict=True)
    )
    return *tables, pd.factorize(subjects)[0]


def split_of(x: np.ndarray, y: np.ndarray, groups: np.ndarray, training: np.ndarray) -> Split:
    varying = [np.flatnonzero(t[training].std(axis=0) > 1e-9) for t in (x, y)]
    x, y = x[:, varying[0]], y[:, varying[1]]
    x, y = ((t - t[training].mean(axis=0)) / t[training].std(axis=0) for t in (x, y))
    return Split(x, y, groups, training, varying[0])


def split(data: Path, name: str, seed: int) -> Split:
    """70% of the subjects train."""
    x, y, groups = load(data, name)
    order = np.random.default_rng(seed).permutation(groups.max() + 1)
    return split_of(x, y, groups, np.isin(groups, order[: int(0.7 * len(order))]))


def steadiness(lists: list[list[set[int]]]) -> float:
    """The Jaccard index of one split's first list with the closest list of another split."""
    both_ways = [way for a, b in combinations(lists, 2) for way in ((a, b), (b, a))]
    return np.mean([max(len(a[0] & s) / len(a[0] | s) for s in b) for a, b in both_ways])


def spls(splits: list[Split], rank: int, size: int, rscript: str) -> list[np.ndarray]:
    """mixOmics' weights, of X above those of Y. They apply to its deflated tables."""
    with tempfile.TemporaryDirectory() as folder:
        for i, one in enumerate(splits, start=1):
            for name, table in zip("xy", one.seen, strict=True):
                table.T.tofile(Path(folder, f"{name}{i}"))
        Path(folder, "fit.R").write_text(SPLS_SCRIPT)
        numbers = [rank, size, *(one.training.sum() for one in splits)]
        subprocess.run([rscript, "fit.R", *map(str, numbers)], cwd=folder, check=True)
        return [
            np.fromfile(Path(folder, f"w{i + 1}")).reshape(rank, -1).T for i in range(len(splits))
        ]


def dense_ridge(one: Split, rank: int) -> np.ndarray:
    """Ridge CCA's weights, with the ridge that five folds of the training subjects favour."""
    groups, totals = one.groups[one.training], np.zeros(len(RIDGES))
    folds = np.random.default_rng(0).permutation(groups.max() + 1).argsort()
    folds = np.unique(folds[groups], return_inverse=True)[1] % 5
    for fold in range(5):
        inner = split_of(*one.seen, groups, folds != fold)
        path = ridge_cca(list(map(Prepared.of, inner.seen)), rank, RIDGES)
        totals += [inner.added(pairs.x, pairs.y, rank).sum() for pairs in path]
    pairs = ridge_cca(list(map(Prepared.of, one.seen)), rank, [RIDGES[totals.argmax()]])[0]
    return np.vstack([pairs.x, pairs.y])


def cached(path: Path, work: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, *work())
    return list(np.load(path).values())
