"""As a module, with a file of several tables that another rule makes."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from running import table
from scipy import io, sparse

from scca import SparseCCA
from scca.pipeline.container_plan import ContainerPlan

pytestmark = pytest.mark.slow

PARENT_SNAKEFILE = """
from scca.pipeline.loading import HOME

TRANSFORMS = {"rna_transform": "none", "protein_transform": "none"}

module cca:
    snakefile: str(HOME / "Snakefile")
    config: {"x": "made/matrix", "outdir": "cca", "rank": 1, "folds": 3, **TRANSFORMS}

use rule * from cca as cca_*

rule make:
    input: "matrix"
    output: directory("made/matrix")
    shell: "cp -r {input} {output}"

rule mine:
    default_target: True
    input: "cca/weights_protein.tsv", "cca/pairs.tsv"
"""


def write_cell_ranger_directory(directory):
    rng = np.random.default_rng(0)
    rates = np.exp(rng.standard_normal((60, 1)) * (np.arange(8) < 3) / 2)
    rna, protein = rng.poisson(20 * rates), rng.poisson(30 * rates[:, :6])
    directory.mkdir()
    io.mmwrite(directory / "matrix.mtx", sparse.coo_array(np.hstack([rna, protein]).T))
    (directory / "barcodes.tsv").write_text("".join(f"c{index}\n" for index in range(60)))
    feature_types = ["Gene Expression"] * 8 + ["Antibody Capture"] * 6
    (directory / "features.tsv").write_text(
        "".join(f"id{index}\tf{index}\t{name}\n" for index, name in enumerate(feature_types))
    )
    return rna, protein


def run_parent_workflow(directory, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments, "-c", "1"]
    run = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return re.findall(r"^(?:local)?rule (\w+):", run.stdout + run.stderr, re.M)


def test_module_analyses_a_directory_that_another_rule_makes(tmp_path):
    rna, protein = write_cell_ranger_directory(tmp_path / "matrix")
    (tmp_path / "Snakefile").write_text(PARENT_SNAKEFILE)
    assert run_parent_workflow(tmp_path)[0] == "make"
    model = SparseCCA(1, folds=3, x_transform="none", y_transform="none").fit(rna, protein)
    weights = table(tmp_path / "cca/weights_protein.tsv").component_1
    assert list(weights) == pytest.approx(model.y_weights_[:, 0] * protein.std(axis=0))
    assert run_parent_workflow(tmp_path) == []

    os.truncate(next(tmp_path.glob("cca/artifacts/refine-*.h5")), 1000)
    planned_rules = run_parent_workflow(tmp_path, "--dry-run")
    assert planned_rules[:3] == ["cca_refine", "cca_evaluate", "cca_report"]


def test_container_plan_fingerprints_named_settings_before_the_file_exists():
    def list_artifacts(**settings):
        return ContainerPlan.from_config({"x": "absent.h5mu", **settings}, None, None).artifacts

    changed = np.not_equal(list_artifacts(), list_artifacts(rna_transform="log"))
    assert changed.tolist() == [False] + [True] * 5
    assert np.not_equal(list_artifacts(), list_artifacts(rna_layer="counts")).all()
