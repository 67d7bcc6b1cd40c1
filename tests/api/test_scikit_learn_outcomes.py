"""`SparseMCCA` as a scikit-learn classifier and regressor."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import ROOT

import scca
from scca import SparseMCCA

FIXTURES = ROOT / "tests/fixtures"
X, Y, SHEET = (
    pd.read_csv(FIXTURES / f"faults_0_2/signal_{name}.csv", index_col=0, keep_default_na=False)
    for name in ("x", "y", "sheet")
)
NUMBER = Y.iloc[:, 0]


def make_estimator(**arguments):
    return SparseMCCA(1, folds=3, **arguments)


def fit_folds(splitter, table, y):
    for train, test in splitter.split(table, y):
        yield make_estimator().fit(table.iloc[train], y.iloc[train]), table.iloc[test], y.iloc[test]


@pytest.mark.parametrize("column", ["diagnosis", "day"])
def test_the_second_probability_is_that_of_the_greater_label(column):
    model = make_estimator().fit(X, SHEET[column])
    assert list(model.classes_) == list(np.unique(SHEET[column]))
    assert roc_auc_score(SHEET[column], model.predict_proba(X)[:, 1]) > 0.95


def test_a_bare_dataframe_is_one_table():
    table = X.rename(columns={X.columns[0]: "mod"})
    bare, named = (make_estimator().fit(t, SHEET.diagnosis) for t in (table, {"x": table}))
    np.testing.assert_array_equal(bare.predict_proba(table), named.predict_proba({"x": table}))
    assert bare.n_features_in_ == 12


def test_cross_validation_stratifies_and_scores_classes():
    y = SHEET.diagnosis.sort_values()
    table = X.loc[y.index]
    scores = cross_validate(make_estimator(), table, y, cv=2, scoring=["roc_auc", "accuracy"])
    probabilities = cross_val_predict(make_estimator(), table, y, cv=2, method="predict_proba")
    for fold, (model, test_table, test_y) in enumerate(fit_folds(StratifiedKFold(2), table, y)):
        expected = model.predict_proba(test_table)
        assert scores["test_roc_auc"][fold] == roc_auc_score(test_y, expected[:, 1]) > 0.9
        assert scores["test_accuracy"][fold] == accuracy_score(test_y, model.predict(test_table))
        np.testing.assert_allclose(probabilities[y.index.isin(test_y.index)], expected)


@pytest.mark.parametrize("scoring", ["r2", None])
def test_cross_validation_scores_a_number(scoring):
    expected = [r2_score(y, model.predict(t)) for model, t, y in fit_folds(KFold(2), X, NUMBER)]
    scores = cross_val_score(make_estimator(), X, NUMBER, cv=2, scoring=scoring)
    np.testing.assert_allclose(scores, expected)


def test_a_search_over_a_pipeline_gives_a_classifier():
    pipeline = make_pipeline(StandardScaler(), make_estimator())
    search = GridSearchCV(pipeline, {"sparsemcca__max_features": [3]}, cv=2, scoring="roc_auc")
    assert search.fit(X, SHEET.diagnosis).best_score_ > 0.9
    assert list(search.classes_) == ["Tumour", "control"]


def test_the_estimator_type_follows_the_outcome():
    model = make_estimator()
    assert is_classifier(model)
    assert is_regressor(make_estimator(outcome_kind="number"))
    assert is_classifier(model.fit(X, SHEET.grade))
    assert is_regressor(model.fit(X, NUMBER))
    assert not hasattr(model, "classes_")
    for other in (make_estimator(event_value=1), model.fit({"x": X, "y": Y})):
        assert not is_classifier(other)
        assert not is_regressor(other)


@config_context(enable_metadata_routing=True)
def test_routed_events_reach_fit_and_score():
    sheet = pd.read_csv(FIXTURES / "faults_0_2/43_event_sheet.csv", index_col=0)
    model = make_estimator(event_value=2)
    scores = cross_val_score(model, X, sheet.days, cv=2, params={"event": sheet.status})
    model.fit(X[50:], sheet.days[50:], event=sheet.status[50:])
    assert scores[0] == model.score(X[:50], sheet.days[:50], event=sheet.status[:50])


def test_confounders_without_routing_are_refused():
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        cross_val_score(make_estimator(), X, NUMBER, params={"confounders": SHEET[["region"]]})


def test_class_prior_takes_the_labels_of_y_as_keys():
    estimator = make_estimator(class_prior={np.False_: 0.9, np.True_: 0.1})
    assert estimator.settings("x").class_prior == {"False": 0.9, "True": 0.1}


def test_a_model_of_0_2_0_keeps_its_prior_and_its_order_of_classes():
    model = scca.load(FIXTURES / "release_0_2_0/classes.h5")
    expected = pd.read_csv(FIXTURES / "release_0_2_0/classes_expected.csv")
    columns = expected.filter(like="probability_").columns
    assert [f"probability_{label}" for label in model.classes_] == list(columns)
    assert model.class_prior == "uniform"
