"""Run the workflow and the command as a user would."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
from support import ROOT, named, planted

SCCA = str(Path(sys.executable).with_name("scca"))
STAGES = ["prepare", "split", "precision", "initialize", "refine", "evaluate", "report"]


def write_tables(folder, **design):
    x, y = named(planted(**{"n": 60} | design))
    x.to_csv(folder / "x.csv")
    y.to_csv(folder / "y.csv")
    return x, y


def snakemake(folder, *arguments, **config):
    """Snakemake's --config takes no one-letter names, so x and y go through a file."""
    if tables := {name: config.pop(name) for name in "xy" if name in config}:
        (folder / "tables.json").write_text(json.dumps(tables))
        arguments += ("--configfile", "tables.json")
    command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", "-c", "1"]
    if config:
        command += ["--config", *(f"{name}={value}" for name, value in config.items())]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def planned(folder, *arguments, **config):
    """The rules that a run would execute."""
    run = snakemake(folder, *arguments, "--dry-run", **config)
    assert run.returncode == 0, run.stderr
    return [
        rule for rule in re.findall(r"^rule (\w+):", run.stdout + run.stderr, re.M) if rule != "all"
    ]


def scca(folder, *arguments, **options):
    return subprocess.run([SCCA, *arguments], cwd=folder, capture_output=True, text=True, **options)


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False, na_values=[""])
