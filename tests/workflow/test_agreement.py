"""Python and the workflow give the same numbers."""

import json

import pytest
from running import scca, table, write_tables

from scca import SparseCCA, apply, evaluate
from scca.methods.registry import METHODS
from scca.report.formats import as_json
from scca.report.tables import summary

pytestmark = pytest.mark.slow


def flat(value):
    if isinstance(value, dict):
        return flat(list(value.values()))
    return [leaf for item in value for leaf in flat(item)] if isinstance(value, list) else [value]


@pytest.mark.parametrize("method", METHODS)
def test_every_number_of_the_summary_agrees_under_other_names(method, tmp_path):
    x, y = write_tables(tmp_path, p=8)
    settings = {
        "method": method,
        "folds": 3,
        "max_rank": 2,
        "y_max_features": 4,
        "x_max_features": 3,
    }
    options = [f"--{name}={value}" for name, value in settings.items()]
    run = scca(tmp_path, "run", "x.csv", "y.csv", "--names", "mrna,lipid", "-c", "1", *options)
    assert run.returncode == 0, run.stderr
    results, expected = tmp_path / "results", evaluate(SparseCCA(**settings), x, y)
    written = json.loads((results / "summary.json").read_text())
    computed = json.loads(as_json(summary(expected, written["settings"])))
    named = {"notes": [], "taking_part": []}
    assert flat(written | named) == pytest.approx(flat(computed | named))
    assert list(written["n_selected"]) == ["mrna", "lipid"]
    assert table(results / "features_lipid.tsv").weight_1.any()

    scores = apply(results / "model.h5", tmp_path / "y.csv", names="lipid").scores
    assert list(scores.lipid_1) == pytest.approx(list(expected.scores.y_1))
