import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import yaml
from running import planned, scca, snakemake

from scca import SparseCCA
from scca.settings.studies import STUDIES
from scca.simulation import Design, losses, simulate
from scca.studies.claims import CLAIMS
from scca.studies.statistics import needs_by_sparsity, rows_needed, slope_of, slopes

pytestmark = pytest.mark.slow


def test_the_truth_of_a_simulation_adds_the_losses(tmp_path):
    options = [
        "--n",
        "200",
        "--p",
        "20",
        "--correlations",
        "0.9",
        "--covariance",
        "sparse",
        "--seed",
        "3",
    ]
    assert scca(tmp_path, "simulate", "-o", ".", *options).returncode == 0
    settings = ["--truth", "truth.h5", "--method", "capit", "--precision", "spiked", "--folds", "3"]
    run = scca(tmp_path, "run", "x.csv", "y.csv", *settings)
    assert run.returncode == 0, run.stderr
    drawn = simulate(Design(n=200, p=20, correlations=(0.9,), covariance="sparse"), 3)
    fitted = SparseCCA(method="capit", precision="spiked", folds=3).fit(drawn.x, drawn.y)
    expected = losses(drawn.truth, fitted.x_weights_, fitted.y_weights_)
    summary = json.loads((tmp_path / "results/summary.json").read_text())
    assert summary["losses"] == pytest.approx(expected, abs=1e-5)


def test_tiny_studies_run_and_only_what_is_new_runs_again(tmp_path):
    run = snakemake(tmp_path, "studies", study_size="tiny")
    assert run.returncode == 0, run.stderr
    folder = tmp_path / "results/studies"
    for name in STUDIES:
        assert set(pd.read_csv(folder / f"{name}.tsv", sep="\t").seed) == {0, 1}
        assert ElementTree.parse(folder / f"{name}.svg").getroot().tag.endswith("svg")
        assert f"<h2>{name}</h2>" in (folder / "index.html").read_text()
    angles = pd.read_csv(folder / "capit_vs_pmd.tsv", sep="\t").groupby("method").angle.max()
    assert angles["capit"] < 0.05 < 0.5 < angles["pmd"]

    def new_trials(studies):
        (tmp_path / "more.yaml").write_text(
            yaml.safe_dump({"study_size": "tiny", "studies": studies})
        )
        return planned(tmp_path, "studies", "--configfile", "more.yaml").count("trial")

    assert new_trials({"capit_vs_pmd": {"methods": ["capit", "pmd", "auto"]}}) == 1
    assert new_trials({"sizes": {"tiny": {"replicates": 3}}}) == run.stderr.count("rule trial:")


def test_slopes_recover_a_power_law_where_the_support_is_found():
    n, seed = np.meshgrid([50, 100, 200, 400, 800], np.arange(40))
    loss = np.where(n > 50, 3 / n, 2) * np.random.default_rng(0).lognormal(0, 0.1, n.shape)
    table = pd.DataFrame({"n": n.ravel(), "seed": seed.ravel(), "angle": loss.ravel()})
    table = table.assign(
        sweep="a", axis="n", method="b", s=5, p=9, converged=1, recovery=1.0 * (table.n > 50)
    )
    row = slopes(table, CLAIMS["capit_rate"]).iloc[0]
    assert -1.1 < row.low < -1 < row.high < -0.9
    assert row.theory == pytest.approx(-1)
    assert rows_needed(table) == pytest.approx(50 * 2**0.8)


def test_the_need_for_samples_recovers_a_square_law():
    s, steps, seed = (own.ravel() for own in np.meshgrid([2, 4, 8], 2 ** np.arange(9), range(5)))
    table = pd.DataFrame({"s": s, "n": s * steps, "seed": seed, "recovery": 1.0 * (steps >= 4 * s)})
    sizes, needs = needs_by_sparsity(table)
    assert slope_of(np.log(sizes), np.log(needs)) == pytest.approx(2)


def test_faint_weights_are_as_significant_as_the_best_of_the_noise():
    drawn = simulate(Design(n=400, p=500, correlations=(0.8,), weights="faint"))
    weights = np.sort(drawn.truth.x_weights[:, 0])[::-1]
    z = weights[1:5] * 0.8 * np.sqrt(400 / (1 - 0.8**2))
    assert z == pytest.approx(np.sqrt(2 * np.log(100)))
