"""What Python callers hand over: other libraries' tables, masks, times and searches."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import named, planted

from scca import InputError, SparseCCA
from scca.io.reader.roles import as_dataset

X, Y = named(planted(correlations=(0.9,), weights="equal"))
AGE = pd.DataFrame({"age": np.random.default_rng(0).normal(size=100)}, X.index)


class Stream:
    """A table that speaks nothing but Arrow's protocol."""

    def __init__(self, frame):
        self.table = pa.Table.from_pandas(frame, preserve_index=False)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


KINDS = {
    "pyarrow": lambda t: pa.Table.from_pandas(t, preserve_index=False),
    "stream": Stream,
    "structured": lambda t: t.to_records(index=False),
    "dict": lambda t: t.to_dict("list"),
    "polars": lambda t: pytest.importorskip("polars").from_pandas(t),
    "lazy": lambda t: pytest.importorskip("polars").from_pandas(t).lazy(),
}


@pytest.fixture(scope="module")
def fitted():
    return SparseCCA(1).fit(X, Y)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_columns_are_matched_by_name(kind, fitted):
    expected = fitted.transform(X, Y)
    turned = kind(X.iloc[:, ::-1]), kind(Y.iloc[:, ::-1])
    np.testing.assert_allclose(fitted.transform(*turned), expected)
    np.testing.assert_allclose(SparseCCA(1).fit(kind(X), kind(Y)).transform(*turned), expected)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_rows_are_matched_by_a_column_of_ids(kind):
    x, y, age = (kind(t.reset_index(names="id")) for t in (X, Y[::-1], AGE.sort_index()))
    expected = SparseCCA(1).fit(X, Y, AGE).x_weights_
    np.testing.assert_allclose(SparseCCA(1).fit(x, y, age).x_weights_, expected)


@pytest.mark.parametrize("library", ["anndata", "xarray"])
def test_labelled_arrays_are_matched_on_both_axes(library, fitted):
    module = pytest.importorskip(library)
    kind = module.AnnData if library == "anndata" else module.DataArray
    found = fitted.transform(kind(X.iloc[:, ::-1]), kind(Y.iloc[::-1, ::-1]))
    np.testing.assert_allclose(found, fitted.transform(X, Y))


def test_confounders_follow_the_one_table_that_has_ids():
    found = SparseCCA(1).fit(X, Y.to_numpy(), AGE[::-1]).x_weights_
    np.testing.assert_allclose(found, SparseCCA(1).fit(X, Y, AGE).x_weights_)


def test_masked_cells_are_missing():
    mask = np.random.default_rng(0).random(X.shape) < 0.05
    masked, gappy = np.ma.masked_array(X.mask(mask, -999), mask), X.mask(mask).to_numpy()
    found = SparseCCA(1).fit_transform(masked, Y.to_numpy())
    np.testing.assert_allclose(found, SparseCCA(1).fit_transform(gappy, Y.to_numpy()))
    with pytest.warns(UserWarning, match="s0"):
        SparseCCA(1).fit(X, Y, np.ma.masked_array(AGE.age, np.arange(100) == 0))


def test_the_second_table_is_y_in_either_case(fitted):
    model = SparseCCA(1).fit(X=X, Y=Y)
    np.testing.assert_array_equal(model.transform(X, Y=Y), fitted.transform(X, y=Y))
    np.testing.assert_array_equal(model.fit_transform(X, Y=Y), fitted.transform(X))
    assert model.score(X, Y=Y) == fitted.score(X, y=Y)
    with pytest.raises(InputError, match="only one"):
        model.fit(X, Y, Y=Y)


@pytest.mark.parametrize(
    ("time", "first"),
    [
        (np.arange(100.0), "0"),
        (pd.Series(pd.date_range("2020-01-01", periods=100), X.index)[::-1], "2020-01-01T00:00:00"),
        (np.datetime64("2020-01-01") + np.arange(100), "2020-01-01T00:00:00"),
        ([date(1920 + k, 1, 1) for k in range(100)], "1920-01-01"),
        (pd.to_timedelta(np.arange(100) + 12, "h"), "0.5"),
    ],
)
def test_time_and_linear_reach_the_dataset(time, first):
    data = as_dataset({"x": X, "y": Y}, {"confounders": AGE, "time": time}, linear="age")
    assert {column.name: column.labels[0] for column in data.columns}[data.time] == first
    assert np.all(np.diff(data.clocks[data.time]) > 0)
    np.testing.assert_array_equal(data.terms, pd.DataFrame(AGE))


def test_linear_must_name_a_confounder():
    with pytest.raises(InputError, match='"height"'):
        SparseCCA(1).fit(X, Y, AGE, linear=["height"])


def by_hand(folds, groups=None):
    scores = []
    for train, test in folds:
        fitting, scoring = ([t.iloc[rows] for t in (X, Y, AGE)] for rows in (train, test))
        model = SparseCCA(1).fit(*fitting, groups=None if groups is None else groups[train])
        scores.append(model.score(*scoring))
    return scores


def test_a_search_without_routing_refuses_confounders_and_groups():
    search = GridSearchCV(SparseCCA(1), {"max_features": [1, 3]}, cv=GroupKFold(3))
    with pytest.raises(ValueError, match="without its groups"):
        search.fit(X, Y, groups=np.arange(100) // 2)
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        GridSearchCV(SparseCCA(1), {"max_features": [1, 3]}, cv=3).fit(X, Y, confounders=AGE)
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        cross_val_score(SparseCCA(1), X, Y, params={"confounders": AGE})


@config_context(enable_metadata_routing=True)
def test_routed_confounders_and_groups_give_the_scores_of_a_loop():
    found = cross_val_score(SparseCCA(1), X, Y, cv=3, params={"confounders": AGE})
    np.testing.assert_allclose(found, by_hand(KFold(3).split(X)))
    groups, model = np.arange(100) // 2, SparseCCA(1).set_fit_request(groups=True)
    params = {"confounders": AGE, "groups": groups}
    found = cross_val_score(model, X, Y, cv=GroupKFold(3), params=params)
    np.testing.assert_allclose(found, by_hand(GroupKFold(3).split(X, groups=groups), groups))


@config_context(enable_metadata_routing=True)
def test_a_routed_pipeline_picks_the_best_candidate():
    pipeline = make_pipeline(StandardScaler(), SparseCCA(1))
    search = GridSearchCV(pipeline, {"sparsecca__max_features": [1, 3]}, cv=3)
    assert search.fit(X, Y, confounders=AGE).best_params_ == {"sparsecca__max_features": 3}


@config_context(enable_metadata_routing=True)
def test_a_fold_that_cannot_be_scored_stops_the_search():
    infinite_x = X.copy()
    infinite_x.iloc[-1, 0] = np.inf
    search = GridSearchCV(SparseCCA(1), {"max_features": [1, 3]}, cv=[(range(75), range(75, 100))])
    with pytest.raises(ValueError, match="inf"):
        search.set_params(refit=False).fit(infinite_x, Y)
