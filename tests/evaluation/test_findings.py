"""Under default settings, artefacts are no finding and plain signals are one.

benchmarks/calibration.py measures the same studies over hundreds of seeds.
"""

import nulls
import numpy as np
import pandas as pd
import pytest
import signals
from support import named, noise, nutrimouse, planted

import scca
from scca import SparseCCA, evaluate
from scca.cli import main
from scca.io.recognition_file import write_prints

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def analysed(study, rank=1):
    return evaluate(SparseCCA(rank, **study.pop("settings", {})), **study, baseline=False)


def findings(draw, runs):
    results = [analysed(draw(np.random.default_rng(seed))) for seed in range(runs)]
    return sum(result.finding == "association" for result in results)


def checks(result):
    return " ".join(str(note) for note in result.notes if note.kind == "check")


@pytest.mark.parametrize(
    "draw",
    [
        nulls.fractional_counts,
        nulls.shared_dilution,
        nulls.numbered_batch,
        nulls.curved_age,
        nulls.multiplied_intensities,
        nulls.series_with_day,
        nulls.series_with_time,
    ],
)
@pytest.mark.slow
def test_what_is_technical_or_declared_is_no_finding(draw):
    assert findings(draw, 4) <= 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: signals.triplicates(rng, 20),
        lambda rng: signals.small_counts(rng, 24),
        signals.two_clusters,
        signals.rising_counts,
        signals.signal_in_a_series,
    ],
)
@pytest.mark.slow
def test_a_plain_signal_is_found(draw):
    assert findings(draw, 3) == 3


def test_nutrimouses_p_value_hardly_depends_on_the_seed():
    values = [evaluate(SparseCCA(1, random_state=s), *nutrimouse()).p_value[0] for s in range(3)]
    assert 0 < min(values) <= max(values) <= 3 * min(values) < 0.005


def test_a_lone_level_is_offered_as_a_feature():
    study = signals.rising_counts(np.random.default_rng(0))
    assert analysed(dict(study)).x_features.weight_1.abs().idxmax() == "overall level"
    fitted = SparseCCA(1).fit(**study)
    assert fitted.x_weights_.shape == (12, 1)
    assert fitted.score(**study) > 0.8


def test_shared_levels_are_reported_apart():
    result = analysed(nulls.shared_depth(np.random.default_rng(0)))
    assert "overall levels in the two tables correlate at 0.9" in checks(result)


def test_changes_within_subjects_equal_differences_made_by_hand():
    changes, before, groups = planted(n=40), noise(1, 40, 12), np.arange(80) % 40
    x, y = (
        np.vstack([5 * b, 5 * b + c]) for b, c in zip(before, (changes.x, changes.y), strict=True)
    )
    visit = np.arange(80) // 40
    within = SparseCCA(1, method="classical", within_groups=True).fit(x, y, visit, groups)
    by_hand = SparseCCA(1, method="classical").fit(changes.x, changes.y)
    np.testing.assert_allclose(within.x_weights_, 2 * by_hand.x_weights_)
    scores = within.transform(x, confounders=visit, groups=groups)
    np.testing.assert_allclose(scores[40:], by_hand.transform(changes.x))
    with pytest.raises(scca.InputError, match="every sample's group"):
        within.transform(x, confounders=visit)


def test_samples_that_stand_apart_get_a_result_both_ways():
    x, y = (table + 8 * (np.arange(200) < 6)[:, None] for table in noise(0, 200, 20))
    without = evaluate(SparseCCA(1), x, y, baseline=False)
    kept = evaluate(SparseCCA(1, keep_extreme=True), x, y, baseline=False)
    assert (without.finding, kept.finding) == ("no association", "association")
    assert f"With them, the first pair correlates at {kept.heldout_correlation[0]:.2f}" in checks(
        without
    )


def test_a_numbered_batch_that_explains_a_pair_is_named():
    (x, y), batch = (
        named(planted(correlations=(0.0,))),
        np.random.default_rng(0).integers(4, size=100),
    )
    effect = np.array([2, -2, -2, 2])[batch, None]
    sheet = pd.DataFrame({"batch": batch + 1}, x.index)
    result = evaluate(SparseCCA(1), x + effect, y + effect, samples=sheet)
    assert result.associations.x_1["batch"] > 0.9
    assert 'list it under "confounders": "batch"' in checks(result)


def test_gaps_below_detection_are_pointed_out_and_a_floor_recovers_them():
    x, y = noise(0, 100, 10)
    y[:, 0] = x[:, 0] + 0.3 * y[:, 0]
    x[x[:, 0] < -0.2, 0] = np.nan
    plain, floored = (evaluate(SparseCCA(1, x_impute=fill), x, y) for fill in ("mean", "floor"))
    assert '"x_impute" to floor: "0"' in checks(plain)
    assert floored.heldout_correlation[0] > plain.heldout_correlation[0] + 0.2


def test_an_undeclared_series_is_pointed_out():
    study = nulls.series_with_time(np.random.default_rng(0))
    assert "serially correlated" in checks(analysed({"X": study["X"], "Y": study["Y"]}))
    assert "serially correlated" not in checks(
        analysed(signals.sparse_signal(np.random.default_rng(0)))
    )


def test_reaching_max_rank_is_said():
    drawn = planted()
    assert "max_rank" in " ".join(evaluate(SparseCCA(max_rank=1), drawn.x, drawn.y).remarks)


def test_samples_of_zeros_are_left_out_unless_the_scale_is_bounded():
    x, y = named(planted())
    reads, ratings = np.exp(2 + x).round(), x.round().clip(0, 2)
    reads.loc["s3"] = ratings.loc["s3"] = 0
    assert 'Samples with only zeros in X: "s3".' in SparseCCA(1).fit(reads, y).notes_
    assert not any("only zeros" in note for note in SparseCCA(1).fit(ratings, y).notes_)


def test_check_shows_the_coding_and_that_no_p_value_is_possible(tmp_path, capsys):
    x, y = named(planted())
    sheet = pd.DataFrame(
        {"batch": np.arange(100) % 4, "age": x.x1, "who": np.arange(100) % 5}, x.index
    )
    for name, table in (("x", x), ("y", y), ("sheet", sheet)):
        table.to_csv(tmp_path / f"{name}.csv")
    files = [
        str(tmp_path / "x.csv"),
        str(tmp_path / "y.csv"),
        "--samples",
        str(tmp_path / "sheet.csv"),
    ]
    assert main(["check", *files, "--confounders", "batch,age", "--group", "who"]) == 0
    shown = capsys.readouterr().out
    for text in ("its 4 values as labels", '"age" enters as a curve', "No p-value is possible"):
        assert text in shown


@pytest.fixture
def applied(tmp_path):
    x, y = named(planted(correlations=(0.9,)))
    model = SparseCCA(1).fit(x, y)
    model.save(tmp_path / "model.h5")
    write_prints(tmp_path / "model.h5", model.model_)

    def applied(change, **options):
        for name, table in (("x", x), ("y", y)):
            change(table, name).to_csv(tmp_path / f"{name}.csv")
        pd.DataFrame({"site": np.arange(100) % 2}, x.index).to_csv(tmp_path / "sheet.csv")
        files = (tmp_path / name for name in ("model.h5", "x.csv", "y.csv"))
        return scca.apply(*files, samples=tmp_path / "sheet.csv", **options)

    applied.model = model
    return applied


def test_apply_does_not_test_the_training_data(applied):
    found = applied(lambda table, name: table.round(5))
    assert found.pairs.p_value.isna().all()
    assert [len(note.names) for note in found.notes if "training data" in note.text] == [100]


def test_apply_adjusts_for_the_new_cohorts_own_confounders(applied):
    def two_sites(table, name):
        shift = getattr(applied.model, f"{name}_weights_")[:, 0] * (np.arange(100)[:, None] % 2)
        return 0 * table + noise(5, 100, 12)["xy".index(name)] + 3 * shift

    assert applied(two_sites).pairs.p_value[1] < 0.001
    assert applied(two_sites, confounders="site").pairs.p_value[1] > 0.05


def test_declared_subjects_are_not_offered_as_a_confounder():
    rng = np.random.default_rng(0)
    subject = np.arange(90) // 3
    signal = rng.standard_normal((30, 1))[subject]
    x, y = signal + 0.3 * rng.standard_normal((2, 90, 4))
    sheet = pd.DataFrame({"subject": [f"s{k}" for k in subject], "batch": signal[:, 0] > 0})
    notes = evaluate(SparseCCA(1), x, y, groups=subject, samples=sheet, baseline=False).notes
    assert [note.names for note in notes if "goes with" in note.text] == [["batch"]]


def test_a_measure_that_differs_in_every_sample_is_offered_as_a_confounder():
    rng = np.random.default_rng(0)
    age = rng.standard_normal(90)
    x, y = age[:, None] + 0.3 * rng.standard_normal((2, 90, 4))
    sheet = pd.DataFrame({"age": age})
    notes = evaluate(SparseCCA(1), x, y, samples=sheet, baseline=False).notes
    assert [note.names for note in notes if "goes with" in note.text] == [["age"]]
