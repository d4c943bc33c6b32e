"""The command line, from the start of its process to the end."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.inputs import lesions
from benchmarks.measuring import Setup, timed
from benchmarks.rows import Comparison
from cadgui.data.manifests import write_manifest
from cadgui.data.sources import read_cases


def start_up(setup: Setup) -> Iterator[Comparison]:
    one = setup.folder / "one.csv"
    write_manifest(one, read_cases(lesions(setup)[1]).cases[:1])
    diagnose = "diagnose", one, "--model", "breast-ultrasound", "--out", "calls.csv"
    for work, arguments, limit in [
        ("`cadgui --help`", ["--help"], 0.3),
        ("`cadgui diagnose` on one image", diagnose, 1.5),
    ]:
        seconds = median(timed(run_cadgui, setup, *arguments)[0] for _ in range(5))
        yield Comparison(work, seconds, limit=limit)


def run_cadgui(setup: Setup, *arguments: str | Path) -> Path:
    """Run the command in a new folder, with nothing in its caches, and return the folder."""
    folder = Path(tempfile.mkdtemp(dir=setup.folder))
    command = [sys.executable, "-c", "from cadgui.cli.main import main; main()", *arguments]
    environment = os.environ | {"CADGUI_HOME": str(folder / "home")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return folder
