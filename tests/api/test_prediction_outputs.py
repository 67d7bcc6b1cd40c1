"""What the score, the notes and the published files say of a prediction."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from support import noise

from scca import SparseMCCA, evaluate
from scca.report import wording


def test_score_within_groups_is_the_r_squared_of_the_differences():
    rng, groups = np.random.default_rng(0), np.arange(120) // 4
    x = noise(0, 120, 10)[0]
    y = x[:, 0] + 0.3 * rng.normal(size=120) + 5 * rng.normal(size=30)[groups]
    model = SparseMCCA(1, within_groups=True, folds=3).fit(x, y, groups=groups)
    observed, predicted = (
        values - pd.Series(values).groupby(groups).transform("mean")
        for values in (y, model.predict(x, groups=groups))
    )
    assert model.score(x, y, groups=groups) == pytest.approx(r2_score(observed, predicted))
    assert model.score(x, y, groups=groups) > 0.8


def test_rare_class_is_named_in_the_notes():
    x, labels = noise(0, 60, 10)[0], ["a", "b"] * 28 + ["rare"] * 4
    model = SparseMCCA(1, folds=3)
    assert sum("keep their prior" in note for note in model.fit(x, labels).notes_) == 1
    notes = evaluate(model, x, labels, baseline=False).notes
    assert [note.names for note in notes if "keep their prior" in note.text] == [["rare"]]


def test_weights_and_confounder_figure_are_published(tmp_path):
    x, ages = noise(0, 80, 10)[0], noise(1, 80, 1)[0]
    labels = np.where(x[:, 3] + 0.5 * ages[:, 0] > 0, "case", "control")
    result = evaluate(SparseMCCA(1, folds=3), x, labels, ages, baseline=False)
    figure = result.prediction.table.loc["confounders alone"].value.iloc[0]
    assert wording.prediction(result.prediction).endswith(f"confounders alone, it is {figure:.2f}.")
    result.save(tmp_path)
    for weights in (
        pd.read_csv(tmp_path / "predictor_weights.tsv", sep="\t"),
        pd.read_excel(tmp_path / "results.xlsx", "predictor_weights", engine="calamine"),
    ):
        assert list(weights) == ["table", "feature", "weight_case", "weight_control"]
        assert int(weights.feature[weights.weight_case.idxmax()]) == 3
        np.testing.assert_allclose(weights.iloc[:, 2:], result.prediction.weights)
