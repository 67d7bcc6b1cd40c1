import csv
import html
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import python_calamine
from running import table
from support import named, noise, planted

from scca import InputError, SparseCCA, SparseMCCA, evaluate
from scca.pipeline.folder import possible_outputs
from scca.report.formats import as_tsv
from scca.report.publish import publish
from scca.report.view import View
from scca.settings.analysis import Settings

ODD = ["<b>", "$x$", "=1+1", "a/b", "größe", "007"]
SETTINGS = Settings(x="/private/x.csv", y="y.csv").flat()


def published(folder, x, y, **options):
    results = evaluate(SparseCCA(), x, y, **options)
    publish(View.of(results, None, {}), SETTINGS, folder)
    summary = json.loads((folder / "summary.json").read_text())
    return (folder / "report.html").read_text(), summary


def test_odd_names_stay_text_in_every_file(tmp_path):
    x, y = named(planted(n=200, p=6, sparsity=6, weights="equal"))
    x.columns, samples = ODD, [*ODD, *x.index[6:]]
    x.index = y.index = samples
    page, _ = published(tmp_path, x, y, samples=pd.DataFrame({"<i>": (ODD * 40)[:200]}, samples))

    assert sorted(table(tmp_path / "weights_x.tsv").index) == sorted(ODD)
    assert set(table(tmp_path / "scores.tsv").index) == set(samples)
    workbook = python_calamine.CalamineWorkbook.from_path(tmp_path / "results.xlsx")
    cells = workbook.get_sheet_by_name("features_x", load_merged_cells=False).to_python()
    assert sorted(row[0] for row in cells[1:]) == sorted(ODD)
    for figure in ("heat_map", "scores"):
        assert set(ODD) <= set(
            ElementTree.parse(tmp_path / f"figures/{figure}.svg").getroot().itertext()
        )
    assert all(f"<td>{html.escape(name)}</td>" in page for name in ODD)
    assert "<i>" not in page
    assert "/private" not in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {
        tmp_path / name for name in possible_outputs("xy")
    }


def test_no_association_is_said_first_and_leaves_no_weights(tmp_path):
    page, summary = published(tmp_path, *noise(0, 60, 10))
    assert "<h1>No association was found" in page
    assert summary["n_components"] == 0
    assert len(summary["heldout_correlation"]) == len(summary["p_value"]) == 1
    assert table(tmp_path / "weights_x.tsv").shape == (10, 0)


def test_too_few_samples_are_said_instead(tmp_path):
    page, summary = published(tmp_path, *noise(0, 10, 4))
    assert "<h1>There are too few samples" in page
    assert summary["p_value"] == [None]


def test_colouring_by_the_ids_is_refused_and_not_ignored(tmp_path):
    results = evaluate(SparseCCA(1), *noise(0, 30, 4))
    with pytest.raises(InputError, match="ids"):
        results.save(tmp_path, colour_by="sample")


def test_the_network_and_the_heat_map_hold_the_numbers_of_the_data(tmp_path):
    x, y = named(planted(n=150))
    y.columns = x.columns
    results = evaluate(SparseCCA(2), x, y)
    results.save(tmp_path, labels={name: f"gene {name}" for name in x})
    edges = table(tmp_path / "network.tsv")
    assert len(edges) == len(results.model.tables["x"].used) * len(results.model.tables["y"].used)
    for source, edge in edges.iterrows():
        assert edge.correlation == pytest.approx(
            x[source.split()[0]].corr(y[edge.target.split()[0]])
        )
    for heading, values in table(tmp_path / "clusters.tsv").items():
        column = {"x": x, "y": y}[heading[0]][heading[3:]]
        assert list(values) == pytest.approx(
            list(((column - column.mean()) / column.std(ddof=0))[values.index])
        )
    assert f"gene {edges.index[0].split()[0]}" in (tmp_path / "figures/circle.svg").read_text()


@pytest.mark.parametrize(
    ("kind", "figure"), [("classes", "roc"), ("number", "predictions"), ("time", "survival")]
)
def test_an_outcome_gets_its_figure_and_its_numbers(kind, figure, tmp_path):
    drawn = planted(tables=3, outcome=kind)
    y = pd.Series(drawn.outcome).replace("low", "=<b>") if kind == "classes" else drawn.outcome
    results = evaluate(SparseMCCA(1, folds=3), drawn.tables, y, event=drawn.event, baseline=False)
    page = results.save(tmp_path).read_text()
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("[!.]*.*")}
    assert f"figures/{figure}.svg" in written <= set(possible_outputs("xyz", "outcome"))
    assert "=<b>" not in page + results._repr_html_()
    assert f"{results.prediction.table.value.iloc[0]:.2f} on held-out samples" in repr(results)


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("k__Bacteria|p__Firmicutes|g__Blautia|s__Blautia_obeum", "s__Blautia_obeum"),
        ("k__Bacteria; f__Lachnospiraceae; g__; s__", "f__Lachnospiraceae"),
        ("k__Bacteria;g__Blautia;s__obeum", "g__Blautia s__obeum"),
        ("a protein with a very long name of many words", "…a very long name of many words"),
        ("P1;P2", "P1;P2"),
    ],
)
def test_a_long_name_keeps_its_informative_end(name, label):
    assert View(None).label(name) == label


def test_a_long_table_is_written_with_twelve_digits_and_its_names_whole():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((3000, 3)) * 10.0 ** rng.integers(-30, 30, (3000, 3))
    values[:3, 0] = 0, -0.0, np.nan
    names = pd.Index(['a"b', "c\td", "e\nf", "nan", *map(str, range(2996))], name="feature")
    text = as_tsv(pd.DataFrame(values, names, list("abc")))
    rows = list(csv.reader(io.StringIO(text), delimiter="\t"))
    assert [row[0] for row in rows] == ["feature", *names]
    assert [row[1] for row in rows[1:4]] == ["0", "0", ""]
    found = [[float(cell or "nan") for cell in row[1:]] for row in rows[1:]]
    np.testing.assert_allclose(found, values, rtol=1e-11)
