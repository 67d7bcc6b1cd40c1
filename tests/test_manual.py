"""The manual's programs run, and its tutorials print what they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.manual


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


@pytest.mark.parametrize("page", ["tutorial.md", "tutorial_outcome.md"])
def test_a_tutorial_prints_what_it_shows(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    steps = re.split(r"^\$ ", "".join(blocks(page, "console")).replace("\\\n", ""), flags=re.M)[1:]
    assert steps
    for command, *shown in map(str.splitlines, steps):
        run = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stderr
        for line in shown:
            assert re.search(".*".join(map(re.escape, line.split("…"))), run.stdout + run.stderr), (
                line
            )


def test_the_python_guide_runs(tmp_path):
    (tmp_path / "example").symlink_to(ROOT / "example")
    program = "\n".join(blocks("python.md", "python"))
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert (tmp_path / "results" / "report.html").exists()
