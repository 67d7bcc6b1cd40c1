"""As a module, on a storage provider, and in a dry run."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from running import scca, snakemake, table, write_tables

from scca import SparseCCA

pytestmark = pytest.mark.slow

PARENT = """
from scca.pipeline.loading import HOME

module cca:
    snakefile: str(HOME / "Snakefile")
    config: {"x": "made/x.csv", "y": "y.csv", "outdir": "cca", "rank": 1, "folds": 3}

use rule * from cca as cca_*

rule make:
    input: "x.csv"
    output: "made/x.csv"
    shell: "cp {input} {output}"

rule mine:
    default_target: True
    input: "cca/weights_x.tsv"
    output: "mine.tsv"
    shell: "cp {input} {output}"
"""


def expected_weights(x, y):
    return SparseCCA(1, folds=3).fit(x, y).x_weights_[:, 0] * x.std(ddof=0).to_numpy()


def test_a_module_waits_for_its_inputs_and_follows_their_content(tmp_path):
    def rules_run():
        command = [sys.executable, "-m", "snakemake", "-c", "1"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return re.findall(r"^(?:local)?rule (\w+):", run.stderr, re.M)

    x, y = write_tables(tmp_path)
    (tmp_path / "Snakefile").write_text(PARENT)
    assert rules_run()[0] == "make"
    assert rules_run() == []

    y = y.iloc[:, :8]
    y.to_csv(tmp_path / "y.csv")
    os.utime(tmp_path / "y.csv", (0, 0))
    assert "cca_prepare" in rules_run()
    assert list(table(tmp_path / "mine.tsv").component_1) == pytest.approx(expected_weights(x, y))


@pytest.mark.skipif(not shutil.which("rsync"), reason="the fs storage plugin needs rsync")
def test_the_results_reach_a_storage_provider(tmp_path):
    (store := tmp_path / "store").mkdir()
    x, y = write_tables(store)
    storage = "--default-storage-provider", "fs", "--default-storage-prefix", store
    run = snakemake(tmp_path, *storage, x="x.csv", y="y.csv", rank=1, folds=3)
    assert run.returncode == 0, run.stderr
    found = table(store / "results/weights_x.tsv").component_1
    assert list(found) == pytest.approx(expected_weights(x, y))
    assert (store / "results/figures/circle.svg").exists()


def test_a_dry_run_writes_nothing(tmp_path):
    write_tables(tmp_path)
    run = scca(tmp_path, "run", "x.csv", "y.csv", "-o", "out", "--dry-run")
    assert "rule refine:" in run.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.csv", "y.csv"]
