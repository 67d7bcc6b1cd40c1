"""A component with a weight for every feature is reported as dense, and briefly."""

import json

import generators
import numpy as np

from scca import SparseCCA, evaluate


def test_dense_component_is_named_and_has_no_selection_figures(tmp_path):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=60)
    x, y = (generators.draw_table(rng, factor, 1.0, 20, count) for count in (400, 30))
    x[:, -1] = 1
    result = evaluate(SparseCCA(1, method="classical", ridge=0.3), x, y, baseline=False)
    page = result.save(tmp_path).read_text()
    assert json.loads((tmp_path / "summary.json").read_text())["dense_tables"] == [["x"]]
    assert "Pair 1 is dense in X: every usable feature has a weight." in repr(result)
    assert "dense, with a weight for each of its 399 usable features" in page
    assert "Y: a signature of 30" in page
    assert page.count("<tr><td>") < 100
    dense_axes, list_axes = result.figure("weights").axes
    assert not any("%" in label.get_text() for label in dense_axes.get_yticklabels())
    assert all("%" in label.get_text() for label in list_axes.get_yticklabels())
    assert not result.signature("x", 1).stand_ins.map(len).any()
