import json

import h5py
import numpy as np
import pytest
from running import STAGES, snakemake, table
from support import EXAMPLE, nutrimouse, standardised

from scca import SparseCCA, apply, evaluate


@pytest.mark.slow
def test_the_example_equals_the_library_and_can_be_recomputed(tmp_path):
    run = snakemake(tmp_path)
    assert run.returncode == 0, run.stderr
    results, (x, y) = tmp_path / "results", nutrimouse()
    summary, scores = (
        json.loads((results / "summary.json").read_text()),
        table(results / "scores.tsv"),
    )

    fitted, assessed = SparseCCA().fit(x, y), evaluate(SparseCCA(), x, y)
    assert (summary["method"], summary["n_samples"]) == ("auto", 40)
    assert summary["n_components"] == fitted.n_components_ > 0
    assert summary["heldout_correlation"] == pytest.approx(assessed.heldout_correlation)
    assert summary["p_value"] == pytest.approx(assessed.p_value)
    for name, data, raw in (("genes", x, fitted.x_weights_), ("lipids", y, fitted.y_weights_)):
        weights = table(results / f"weights_{name}.tsv").loc[data.columns].to_numpy()
        np.testing.assert_allclose(weights, raw * data.std(ddof=0).to_numpy()[:, None], atol=1e-10)
        np.testing.assert_allclose(
            standardised(data) @ weights, scores.filter(like=name), atol=1e-9
        )
    assert summary["training_correlation"][0] == pytest.approx(scores.genes_1.corr(scores.lipids_1))

    for stage in STAGES[:-1]:
        with h5py.File(next(results.glob(f"artifacts/{stage}-*.h5"))) as artifact:
            assert artifact.attrs["format_version"] == 1
            assert ("method" in json.loads(artifact.attrs["settings"])) == (stage not in STAGES[:2])
        assert "took" in (results / f"logs/{stage}.log").read_text()
    assert "genotype" in table(results / "associations.tsv").index

    files = results / "model.h5", EXAMPLE / "x.csv"
    assert "from the model's training data" in str(apply(*files).notes[-1])
    (results / "recognition.h5").rename(tmp_path / "recognition.h5")
    assert "training data" not in str(apply(*files).notes)
    (tmp_path / "recognition.h5").rename(results / "recognition.h5")

    assert snakemake(tmp_path, "--report", "whole.html").returncode == 0
    assert "pairs.tsv" in (tmp_path / "whole.html").read_text()


@pytest.mark.parametrize(
    ("config", "message"),
    [({"rnak": 2}, 'Did you mean "rank"?'), ({"x": "nowhere.csv"}, "nowhere.csv")],
)
def test_a_bad_setting_stops_it_before_any_job(tmp_path, config, message):
    run = snakemake(tmp_path, **config)
    assert run.returncode == 1
    assert message in run.stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr
    assert not (tmp_path / "results").exists()
