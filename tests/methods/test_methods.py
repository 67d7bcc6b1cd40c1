"""What is particular to each method. benchmarks/ measures these over more seeds."""

import numpy as np
import pytest
from sklearn.datasets import load_linnerud
from support import noise, nutrimouse, planted

from scca import InputError, SparseCCA, evaluate
from scca.methods import colar
from scca.simulation import Design, losses, oracle, simulate
from scca.solvers.admm import convex_programme


def loss(drawn, name="prediction", **settings):
    fitted = SparseCCA(drawn.truth.rank, **settings).fit(drawn.x, drawn.y)
    return losses(drawn.truth, fitted.x_weights_, fitted.y_weights_)[name]


def oracle_loss(drawn):
    return losses(drawn.truth, *oracle(drawn.truth, drawn.x, drawn.y))["prediction"]


@pytest.mark.parametrize("unit", [1, 1e6, 1e-6])
def test_classical_gives_linneruds_correlations(unit):
    x, y = load_linnerud(return_X_y=True)
    result = evaluate(SparseCCA(3, method="classical"), x * unit, y)
    assert result.training_correlation == pytest.approx([0.795608, 0.200556, 0.072570], abs=1e-6)


def test_classical_refuses_wide_tables_unless_it_has_a_ridge():
    with pytest.raises(InputError, match=r"ridge.*colar"):
        SparseCCA(1, method="classical").fit(*noise(0, 20, 10))
    assert evaluate(SparseCCA(1, method="classical", ridge=0.1), *nutrimouse()).p_value[0] < 0.05


@pytest.mark.parametrize("rank", [2, "auto"])
def test_classical_fits_and_says_why_when_only_the_folds_are_too_small(rank):
    result = evaluate(SparseCCA(rank, method="classical", max_rank=2), *noise(0, 40, 18))
    assert result.n_components == 2
    assert np.isnan(result.heldout_correlation).all()
    assert any("no held-out figure" in remark for remark in result.remarks)


def test_exhaustive_is_certified_only_when_it_finished():
    drawn = planted(correlations=(0.3,))
    settings = {"method": "exhaustive", "max_features": 3}
    assert SparseCCA(1, **settings).fit(drawn.x, drawn.y).converged_
    with pytest.warns(UserWarning) as caught:
        assert not SparseCCA(1, node_budget=3, **settings).fit(drawn.x, drawn.y).converged_
    assert "not certified" in str(caught[0].message)


def test_exhaustive_refuses_a_hopeless_size():
    with pytest.raises(InputError, match="hopeless"):
        SparseCCA(1, method="exhaustive", max_features=5).fit(*nutrimouse())


def test_colar_is_accurate_and_says_that_it_screened():
    drawn = simulate(Design(covariance="ar0.8"))
    fitted = SparseCCA(2, method="colar").fit(drawn.x, drawn.y)
    assert losses(drawn.truth, fitted.x_weights_, fitted.y_weights_)["prediction"] < 0.04
    assert any("screened block" in note for note in fitted.notes_)


def test_colar_on_thirds_solves_the_whole_programme_on_a_third(monkeypatch):
    shapes = []
    monkeypatch.setattr(
        colar,
        "convex_programme",
        lambda m, *a: (
            shapes.append((m.xy.shape, np.linalg.matrix_rank(m.xx))) or convex_programme(m, *a)
        ),
    )
    assert loss(planted(n=240, p=90, correlations=(0.9,)), method="colar", thirds=True) < 0.2
    assert shapes[0] == ((90, 90), 79)


def test_the_summary_says_when_a_solver_did_not_converge(monkeypatch):
    monkeypatch.setattr(
        colar, "convex_programme", lambda *a: convex_programme(*a, max_iterations=4)
    )
    drawn = planted()
    result = evaluate(SparseCCA(1, method="colar"), drawn.x, drawn.y)
    assert not result.converged
    assert any("did not converge" in remark for remark in result.remarks)


@pytest.mark.parametrize(
    "precision", ["auto", "bandable", "toeplitz", "sparse", "graphical", "spiked"]
)
def test_capit_finds_the_pair_under_each_class(precision):
    family = "graphical" if precision == "auto" else precision
    drawn = planted(
        n=1000, p=40, correlations=(0.9,), weights="equal", covariance=family, shuffle=False
    )
    assert loss(drawn, "angle", method="capit", precision=precision) < 0.03


def test_capit_uses_known_precisions_where_pmd_fails():
    drawn = planted(
        n=600, p=60, sparsity=5, correlations=(0.9,), weights="equal", covariance="sparse_inverse"
    )
    known = [np.linalg.inv(s.times(np.eye(60))) for s in drawn.truth.covariances]
    scaled = type(drawn).of([drawn.x * 100, drawn.y], drawn.truth)
    told = loss(scaled, "angle", method="capit", precision=(known[0] / 100**2, known[1]))
    assert 10 * told < min(loss(drawn, "angle", method="pmd"), 1)


@pytest.mark.parametrize(
    "design",
    [
        Design(covariance="sparse_inverse"),
        Design(n=200, p=600, covariance="dense"),
        Design(covariance="ar0.8", weights="contrast", sparsity=4, correlations=(0.9,)),
        Design(p=100, sparsity=9, weights="equal", correlations=(0.9, 0.8, 0.7)),
    ],
)
def test_auto_is_close_to_the_oracle(design):
    draws = [simulate(design, seed) for seed in range(3)]
    assert np.median([loss(drawn) / oracle_loss(drawn) for drawn in draws]) < 1.5


def test_the_first_pair_of_nutrimouse_is_near_dense_ridge_with_half_the_features():
    results = [evaluate(SparseCCA(2, random_state=seed), *nutrimouse()) for seed in range(3)]
    assert np.mean([r.heldout_correlation[0] - r.baseline_correlation[0] for r in results]) > -0.05
    result = results[0]
    assert sum(len(table.used) for table in result.model.tables.values()) <= 141 / 2
