import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import named, planted

from scca import InputError, SparseCCA, load
from scca.settings.analysis import FitSettings
from scca.settings.tables import Source, own_settings


@parametrize_with_checks([SparseCCA(), SparseCCA(1)])
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_works_in_a_pipeline_and_a_grid_search():
    drawn = planted(correlations=(0.9,), weights="equal")
    pipeline = make_pipeline(StandardScaler(), SparseCCA(1))
    search = GridSearchCV(pipeline, {"sparsecca__max_features": [1, 3]}, cv=3).fit(drawn.x, drawn.y)
    assert search.best_params_ == {"sparsecca__max_features": 3}
    assert search.transform(drawn.x).shape == (100, 1)


def test_has_every_setting_that_shapes_a_fit():
    arguments = {name: p.default for name, p in inspect.signature(SparseCCA).parameters.items()}
    arguments |= {"rank": arguments.pop("n_components"), "seed": arguments.pop("random_state")}
    assert arguments == {k: v for k, v in FitSettings.parse({}).flat().items() if k in arguments}
    reading = {f"{role}_{name}" for role in "xy" for name in own_settings(Source)}
    assert FitSettings.parse({}).flat().keys() - arguments.keys() == {
        "names",
        "outcome_weight",
        "class_prior",
        *reading,
    }


def test_frames_are_matched_by_id_and_agree_with_arrays():
    drawn, rng = planted(), np.random.default_rng(0)
    x, y = named(drawn)
    sheet = pd.DataFrame(
        {"age": rng.normal(size=100), "site": rng.choice(["a", "b"], 100)}, x.index
    )
    subjects = pd.Series(np.arange(100) // 2, x.index)
    design = np.column_stack([sheet.age, sheet.site == "b"])
    by_position = SparseCCA(2).fit(drawn.x, drawn.y, design, subjects.to_numpy())
    y.loc["stranger"] = 0.0
    with pytest.warns(UserWarning, match="stranger"):
        by_id = SparseCCA(2).fit(x, y[::-1], sheet.sample(frac=1, random_state=0), subjects[::-1])
    np.testing.assert_allclose(by_id.x_weights_, by_position.x_weights_)
    expected = by_position.transform(drawn.x, drawn.y, design)
    np.testing.assert_allclose(by_id.transform(x.iloc[:, ::-1], y[::-1], sheet), expected)


def test_a_typo_in_a_frame_names_its_cell():
    x, y = named(planted())
    x = x.astype(object)
    x.loc["s4", "x2"] = "1.2.3"
    with pytest.raises(InputError, match=r'"1.2.3".*"s4".*"x2"'):
        SparseCCA(1).fit(x, y)


def test_input_is_left_as_it_was():
    drawn = planted()
    x = np.asfortranarray(np.exp(drawn.x))
    before = x.copy()
    SparseCCA(1, x_transform="clr").fit(x, drawn.y).transform(x)
    np.testing.assert_array_equal(x, before)


def test_a_saved_model_is_loaded_with_its_settings_and_its_order_of_columns(tmp_path):
    x, y = (table.iloc[:, ::-1] for table in named(planted()))
    fitted = SparseCCA(2, y_transform="rank", x_max_features=4).fit(x, y)
    fitted.save(tmp_path / "model.h5")
    loaded = load(tmp_path / "model.h5")
    assert loaded.get_params() == fitted.get_params()
    np.testing.assert_array_equal(loaded.x_weights_, fitted.x_weights_)
    np.testing.assert_array_equal(
        loaded.transform(x.to_numpy(), y.to_numpy()), fitted.transform(x, y)
    )
