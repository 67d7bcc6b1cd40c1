"""Three or more tables, and outcomes: against the oracle, DIABLO and dense models.

    uv run --group benchmarks python benchmarks/many_tables.py DATA [PART ...] [--rscript PATH]

DATA holds the folders breast_tcga and adrenal. `Rscript` must be able to load mixOmics and dplyr.
Times are process times on one thread.
"""

import subprocess
import tempfile
import time
import warnings
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import real_tables as real
from common import COVARIANCES, SIZES, Args, run_parts, seeds, show
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import scca
from scca.arrays import correlations
from scca.simulation import Design, Simulation, losses, oracle, simulate

Tables = dict[str, pd.DataFrame]
# Three sizes for each table, and the design of mixOmics' own case study of these tables.
DIABLO_SCRIPT = """
suppressMessages({library(dplyr); library(mixOmics)})
read <- function(part) sapply(c("mrna", "mirna", "protein"), simplify = FALSE,
  function(name) as.matrix(read.csv(paste0(part, name, ".csv"), row.names = 1)))
train <- read("train"); test <- read("test"); y <- factor(readLines("y.txt"))
design <- matrix(0.1, 3, 3); diag(design) <- 0; set.seed(0)
seconds <- system.time({
  tuned <- tune.block.splsda(train, y, ncomp = 2, design = design, validation = "Mfold", folds = 5,
    test.keepX = lapply(train, function(x) c(4, 7, 10)),
    dist = "centroids.dist", progressBar = FALSE)
  fit <- block.splsda(train, y, ncomp = 2, keepX = tuned$choice.keepX, design = design)
})[[1]]
found <- predict(fit, test)
scores <- do.call(cbind, found$variates[names(test)])
write.csv(data.frame(scores, class = found$WeightedVote$centroids.dist[, 2], seconds), "out.csv")
"""


def loss(drawn: Simulation, tables: dict[str, np.ndarray] | None = None) -> float:
    fit = scca.SparseMCCA(2).fit(tables or drawn.tables)
    weights = [fit.weights_.get(k, np.zeros((t.shape[1], 2))) for k, t in drawn.tables.items()]
    return losses(drawn.truth, *weights)["prediction"]


def accuracy(args: Args) -> None:
    def ratio(design: Design) -> float:
        runs = [simulate(design, seed) for seed in seeds(args, 20)]
        best = [losses(d.truth, *oracle(d.truth, *d.tables.values()))["prediction"] for d in runs]
        return np.median(list(map(loss, runs))) / np.median(best)

    rows = {
        c: {f"({n}, {p})": ratio(Design(n=n, p=p, covariance=c, tables=3)) for n, p in SIZES}
        for c in COVARIANCES
    }
    show("Three tables on the standard design, over the oracle", rows)


def noise_table(args: Args) -> None:
    rows = {}
    for n, p in SIZES:
        runs = []
        for seed in seeds(args, 100):
            drawn = simulate(Design(n=n, p=p, covariance="ar0.3", noise_tables=1), seed)
            fit = scca.SparseMCCA(2).fit(drawn.tables)
            among = losses(drawn.truth, *fit.weights_.values())["prediction"]
            runs.append((fit.weights_["z"].any(), among, loss(drawn, {"x": drawn.x, "y": drawn.y})))
        took_part, among, alone = np.transpose(runs)
        rows[f"({n}, {p})"] = {
            "takes part": took_part.mean(),
            "loss with it, over without": np.median(among) / np.median(alone),
        }
    show("A third table of noise", rows)


def missing_table(args: Args) -> None:
    rows = {}
    for n, p in SIZES:
        runs = []
        for seed in seeds(args, 20):
            drawn = simulate(Design(n=n, p=p, covariance="ar0.3", tables=3, absent=0.5), seed)
            complete = ~np.isnan(drawn.tables["z"][:, 0])
            runs.append(
                [loss(drawn), loss(drawn, {k: t[complete] for k, t in drawn.tables.items()})]
            )
        names = "all samples", "complete samples"
        rows[f"({n}, {p})"] = dict(zip(names, np.median(runs, axis=0), strict=True))
    show("The loss where half of the samples lack one table", rows)


@cache
def breast_tables(data: Path, part: str = "") -> tuple[Tables, pd.Series]:
    stems = {"mrna": "x", "mirna": "y"} | ({} if part else {"protein": "protein"})
    folder = data / "breast_tcga"
    tables = {k: pd.read_csv(folder / f"{v}{part}.csv.gz", index_col=0) for k, v in stems.items()}
    return tables, pd.read_csv(folder / "samples.csv", index_col=0).subtype[tables["mrna"].index]


def diablo(train: Tables, y: pd.Series, test: Tables, rscript: str, cached: Path) -> pd.DataFrame:
    if not cached.exists():
        with tempfile.TemporaryDirectory() as folder:
            for part, tables in (("train", train), ("test", test)):
                for name, table in tables.items():
                    table.to_csv(Path(folder, f"{part}{name}.csv"))
            Path(folder, "y.txt").write_text("\n".join(y) + "\n")
            subprocess.run(
                [rscript, "-e", DIABLO_SCRIPT], cwd=folder, check=True, capture_output=True
            )
            cached.parent.mkdir(parents=True, exist_ok=True)
            cached.write_bytes(Path(folder, "out.csv").read_bytes())
    return pd.read_csv(cached, index_col=0).fillna("a tie")


def breast(args: Args) -> None:
    """Two components and at most 20 features a table, on splits of 70 to 30."""

    def figures(predicted: np.ndarray, y: pd.Series, scores: list[np.ndarray]) -> dict[str, float]:
        found = {"balanced error": 1 - balanced_accuracy_score(y, predicted)}
        agreement = [correlations(a, b) for a, b in combinations(scores, 2)]
        return found | ({"correlation": np.abs(agreement).mean()} if scores else {})

    (tables, y), runs = breast_tables(args.data), []
    model = scca.SparseMCCA(2, max_features=20)
    for seed in seeds(args, 20):
        parts = train_test_split(y, test_size=0.3, stratify=y, random_state=seed)
        train, test = ({k: t.loc[part.index] for k, t in tables.items()} for part in parts)
        start = time.process_time()
        model.fit(train, parts[0])
        ours = {"seconds": time.process_time() - start}
        ours["features"] = sum(w.any(axis=1).sum() for w in model.weights_.values())
        ours |= figures(model.predict(test), parts[1], [*model.transform(test).values()])
        found = diablo(train, parts[0], test, args.rscript, args.cache / f"diablo-{seed}.csv")
        theirs = figures(found["class"], parts[1], np.hsplit(found.iloc[:, :6].to_numpy(), 3))
        dense = make_pipeline(
            StandardScaler(), LogisticRegressionCV(class_weight="balanced", max_iter=1000)
        )
        dense.fit(np.hstack([*train.values()]), parts[0])
        logistic = figures(dense.predict(np.hstack([*test.values()])), parts[1], [])
        theirs["seconds"] = found.seconds.iloc[0]
        runs.append(pd.DataFrame({"scca": ours, "DIABLO": theirs, "logistic": logistic}))
    print(f"\nbreast_tcga\n{(sum(runs) / len(runs)).T.round(3).to_string()}")
    new, subtypes = breast_tables(args.data, "_test")
    error = 1 - model.fit(tables, y).score(new, subtypes)
    print(f"balanced error on the {len(subtypes)} test tumours: {error:.3f}", flush=True)


def adrenal(args: Args) -> None:
    """Survival from four assays as they are, on splits of 70 to 30, beside a ridge Cox model."""
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored
    from sksurv.util import Surv

    folder, runs = args.data / "adrenal", []
    tables = {
        name: pd.read_csv(folder / f"{name}.csv.gz", index_col=0).T.rename(index=lambda s: s[:12])
        for name in ("rna", "mirna", "copy_number", "protein")
    }
    sheet = pd.read_csv(folder / "samples.csv", index_col=0).dropna(subset="days")
    logs = [
        pd.DataFrame(real.logged(t.dropna(axis=1), k == "mirna"), t.index)
        for k, t in tables.items()
    ]
    joined = pd.concat(logs, axis=1, ignore_index=True)
    sheet = sheet[sheet.index.isin(joined.index)]
    for seed in seeds(args, 20):
        train, test = train_test_split(
            sheet, test_size=0.3, stratify=sheet.vital_status, random_state=seed
        )
        seen, new = (
            {k: t[t.index.isin(p.index)] for k, t in tables.items()} for p in (train, test)
        )
        model = scca.SparseMCCA().fit(seen, train.days, event=train.vital_status)
        standard = (
            (joined - joined.loc[train.index].mean()) / joined.loc[train.index].std()
        ).fillna(0)
        # A ridge's solution lies in the span of the training rows.
        standard = standard @ np.linalg.svd(standard.loc[train.index], full_matrices=False)[2].T
        cox = GridSearchCV(CoxPHSurvivalAnalysis(), {"alpha": [10, 100, 1000, 10_000]})
        cox.fit(standard.loc[train.index], Surv.from_dataframe("vital_status", "days", train))
        risks = cox.predict(standard.loc[test.index])
        theirs = concordance_index_censored(test.vital_status == 1, test.days, risks)[0]
        runs.append(
            [model.score(new, test.days, event=test.vital_status, allow_missing=True), theirs]
        )
    print(f"\nadrenal's C-index, scca and Cox: {np.mean(runs, axis=0).round(3)}", flush=True)


def growth(args: Args) -> None:
    rows = {}
    for count in (2, 3, 4, 6, 8):
        drawn = simulate(Design(n=300, p=200, covariance="ar0.3", tables=count), args.first_seed)
        start = time.process_time()
        found, seconds = loss(drawn), time.process_time() - start
        pairs = count * (count - 1) / 2
        rows[f"{count} tables"] = {
            "seconds": seconds,
            "for each pair": seconds / pairs,
            "loss": found,
        }
    show("Time against the number of tables", rows)


def main() -> None:
    warnings.simplefilter("ignore")
    run_parts((accuracy, noise_table, missing_table, breast, adrenal, growth), __doc__)


if __name__ == "__main__":
    main()
