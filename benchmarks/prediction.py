"""Prediction of an outcome, against the tuned lasso and ridge on the joined tables.

    uv run --group benchmarks python benchmarks/prediction.py DATA [PART ...]

DATA holds breast_tcga, adrenal, cll, ibd_two_cohorts and pregnancy. Each figure is a mean over
test sets: R², balanced accuracy or the C-index. The peers are logistic for classes, and regress
the martingale residual for survival. They get logged, standardised features, clipped at 5 SD, with
gaps at the mean.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import generators
import numpy as np
import pandas as pd
from common import Args, run_parts, seeds, show
from sklearn.linear_model import LassoCV, LogisticRegression, RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit, train_test_split
from sklearn.multiclass import OneVsRestClassifier

import scca


@dataclass(frozen=True)
class Study:
    """Tables and an outcome, by sample id."""

    tables: dict[str, pd.DataFrame]
    outcome: pd.Series
    event: pd.Series | None = None
    groups: pd.Series | None = None

    def select_samples(self, samples: pd.Index) -> "Study":
        """Return the study of some `samples`."""
        tables = {name: table[table.index.isin(samples)] for name, table in self.tables.items()}
        columns = (None if c is None else c[samples] for c in (self.event, self.groups))
        return Study(tables, self.outcome[samples], *columns)

    def split_samples(self, seed: int) -> tuple["Study", "Study"]:
        """Split 70 to 30: by group, or stratified by class or event."""
        samples = self.outcome.index
        if self.groups is None:
            strata = self.outcome if self.event is None else self.event
            parts = train_test_split(samples, test_size=0.3, stratify=strata, random_state=seed)
        else:
            splitter = GroupShuffleSplit(test_size=0.3, random_state=seed)
            parts = [samples[rows] for rows in next(splitter.split(samples, groups=self.groups))]
        return self.select_samples(parts[0]), self.select_samples(parts[1])


def join_tables(train: Study, test: Study) -> tuple[np.ndarray, np.ndarray]:
    columns = []
    for name, table in train.tables.items():
        both = pd.concat([table, test.tables[name]])[table.columns]
        if table.min(axis=None) > -1e-9 and table.skew().median() > 1:
            both = np.log(both + table[table > 1e-9].min() / 2)
        fitted = both.loc[table.index]
        columns.append(((both - fitted.mean()) / fitted.std()).loc[:, fitted.std() > 1e-9])
    joined = pd.concat(columns, axis=1, ignore_index=True).fillna(0).clip(-5, 5)
    return joined.loc[train.outcome.index].to_numpy(), joined.loc[test.outcome.index].to_numpy()


def compute_c_index(times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> float:
    is_ordered = (times[:, None] < times) & (events[:, None] == 1)
    return float((np.sign(risks[:, None] - risks)[is_ordered].mean() + 1) / 2)


def score_peers(train: Study, test: Study) -> list[float]:
    x, new_x = join_tables(train, test)
    y, new_y = train.outcome.to_numpy(), test.outcome.to_numpy()
    peers = [LassoCV(alphas=20, eps=0.01, tol=1e-3), RidgeCV(np.geomspace(0.1, 1e5, 20))]
    metric: Callable[..., float] = r2_score
    if y.dtype == object:
        logistic = partial(LogisticRegression, class_weight="balanced")
        search = partial(GridSearchCV, scoring="neg_log_loss", cv=4)
        lasso = OneVsRestClassifier(logistic(l1_ratio=1, solver="liblinear"))
        peers = [
            search(lasso, {"estimator__C": np.geomspace(0.05, 15, 6)}),
            search(logistic(), {"C": np.geomspace(1e-3, 10, 5)}),
        ]
        metric = balanced_accuracy_score
    elif train.event is not None and test.event is not None:
        events, is_at_risk = train.event.to_numpy(), y[:, None] >= y
        y = events - is_at_risk @ (events / is_at_risk.sum(axis=0))
        new_events = test.event.to_numpy()

        def metric(times: np.ndarray, risks: np.ndarray) -> float:
            return compute_c_index(times, new_events, risks)

    return [metric(new_y, peer.fit(x, y).predict(new_x)) for peer in peers]


def compare_models(splits: Iterator[tuple[Study, Study]]) -> dict[str, float]:
    runs = []
    for train, test in splits:
        model = scca.SparseMCCA(1)
        model.fit(train.tables, train.outcome, groups=train.groups, event=train.event)
        score = model.score(test.tables, test.outcome, event=test.event, allow_missing=True)
        runs.append([score, *score_peers(train, test)])
    return dict(zip(("scca", "lasso", "ridge"), np.mean(runs, axis=0), strict=True))


def generate_ten_classes(rng: np.random.Generator, row_count: int, loaded_count: int) -> dict:
    """Two tables of 50 features, of which `loaded_count` in each differ between ten classes."""
    labels, tables = np.arange(row_count) % 10, {}
    for name in "ab":
        tables[name] = rng.normal(size=(row_count, 50))
        tables[name][:, :loaded_count] += rng.normal(0, 2 / loaded_count**0.5, (10, loaded_count))[
            labels
        ]
    return {"X": tables, "Y": np.array(list("abcdefghij"), object)[labels]}


def generate_dense_effects(rng: np.random.Generator, row_count: int) -> dict:
    """The outcome depends on all 120 features of two tables."""
    x = rng.normal(size=(row_count, 120))
    outcome = x @ rng.normal(size=120) / 11 + 0.5 * rng.normal(size=row_count)
    return {"X": dict(zip("ab", np.hsplit(x, 2), strict=True)), "Y": outcome}


def simulated(args: Args) -> None:
    def draw_split(generate: Callable[..., dict], count: int, seed: int) -> tuple[Study, Study]:
        drawn = generate(np.random.default_rng(seed), count + 1000)
        samples = pd.Index([f"s{index}" for index in range(count + 1000)])
        tables = {name: pd.DataFrame(values, samples) for name, values in drawn["X"].items()}
        study = Study(tables, pd.Series(drawn["Y"], samples))
        return study.select_samples(samples[:count]), study.select_samples(samples[count:])

    designs = {
        "table-specific predictors": (generators.generate_table_specific_predictors, 120),
        "additive tables": (generators.generate_additive_tables, 120),
        "dense effects": (generate_dense_effects, 150),
        "ten classes, sparse": (partial(generate_ten_classes, loaded_count=5), 200),
        "ten classes, dense": (partial(generate_ten_classes, loaded_count=50), 200),
    }
    rows = {
        name: compare_models(draw_split(*design, seed) for seed in seeds(args, 10))
        for name, design in designs.items()
    }
    show("Simulated outcomes, on 1,000 new samples", rows)


def read_tables(directory: Path, *names: str, prefix: str = "") -> dict[str, pd.DataFrame]:
    return {name: pd.read_csv(directory / f"{prefix}{name}.csv.gz", index_col=0) for name in names}


def compare_on_splits(studies: dict[str, Study], args: Args) -> dict[str, dict[str, float]]:
    return {
        name: compare_models(map(study.split_samples, seeds(args, 10)))
        for name, study in studies.items()
    }


def tuning(args: Args) -> None:
    """The outcomes on which the predictor's constants were chosen."""
    breast = read_tables(args.data / "breast_tcga", "x", "y", "protein")
    subtypes = pd.read_csv(args.data / "breast_tcga/samples.csv", index_col=0).subtype
    adrenal = read_tables(args.data / "adrenal", "rna", "mirna", "copy_number", "protein")
    adrenal = {name: table.T.rename(index=lambda s: s[:12]) for name, table in adrenal.items()}
    sheet = pd.read_csv(args.data / "adrenal/samples.csv", index_col=0).dropna(subset="days")
    sheet = sheet[sheet.index.isin(np.concatenate([table.index for table in adrenal.values()]))]
    studies = {
        "breast_tcga, subtype": Study(breast, subtypes[breast["x"].index]),
        "adrenal, survival": Study(adrenal, sheet.days, sheet.vital_status),
    }
    show("Real outcomes that were used for tuning", compare_on_splits(studies, args))


def untuned(args: Args) -> None:
    """Outcomes that played no part in choosing the constants."""
    cll = read_tables(args.data / "cll", "drugs", "mutations", "samples")
    sheet, ighv = cll.pop("samples").dropna(subset=["T5", "treatedAfter"]), cll["mutations"].IGHV
    cohorts = []
    for prefix in ("prism_", "dutch_"):
        tables = read_tables(
            args.data / "ibd_two_cohorts", "species", "metabolites", "samples", prefix=prefix
        )
        cohorts.append(Study(tables, tables.pop("samples").diagnosis))
    prism, dutch = cohorts
    # The Dutch table omits the species that no sample has.
    species = dutch.tables["species"].reindex(columns=prism.tables["species"].columns, fill_value=0)
    dutch = replace(dutch, tables=dutch.tables | {"species": species})
    names = [path.name.removesuffix(".csv.gz") for path in (args.data / "pregnancy").glob("*.gz")]
    pregnancy = read_tables(args.data / "pregnancy", *sorted(names))
    visits = pregnancy.pop("samples")
    studies = {
        "cll, time to treatment": Study(cll, sheet.T5, sheet.treatedAfter),
        "cll, IGHV from drugs": Study({"drugs": cll["drugs"]}, ighv.dropna().map({0: "U", 1: "M"})),
        "ibd, diagnosis in PRISM": prism,
        "pregnancy, weeks": Study(pregnancy, visits.gestational_weeks, groups=visits.subject),
    }
    rows = compare_on_splits(studies, args)
    rows["ibd, from PRISM to Dutch"] = compare_models(iter([(prism, dutch)]))
    show("Other real outcomes", rows)


def main() -> None:
    warnings.simplefilter("ignore")
    run_parts((simulated, tuning, untuned), __doc__)


if __name__ == "__main__":
    main()
