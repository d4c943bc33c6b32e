"""Installing a peer from PyPI, once, and exchanging arrays with its script."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import Setup

HERE = Path(__file__).parent
REQUIREMENTS = {
    "mealpy": ["mealpy==3.0.3", "scikit-learn"],
    "niapy": ["niapy==2.0.5", "scikit-learn"],
    "pictologics": ["pictologics==0.9.0"],
    "pyradiomics": ["--no-build-isolation", "pyradiomics==3.0.1", "numpy<2"],
}
BUILD_REQUIREMENTS = {"pyradiomics": ["numpy<2", "setuptools", "wheel", "versioneer"]}


def run_peer(
    name: str, setup: Setup, our_turn: Callable[[], object] = lambda: None, **inputs: Any
) -> dict[str, Any]:
    """The script reads its inputs from one .npz file and writes its results to another.

    Whenever it prints an empty line it waits for `our_turn`, so that both meet the same load.
    """
    given, found = setup.folder / "given.npz", setup.folder / "found.npz"
    np.savez(given, **inputs)
    command = [peer_python(name, setup), HERE / f"run_{name}.py", given, found]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as peer:
        assert peer.stdin and peer.stdout
        for line in peer.stdout:
            if not line.strip():
                our_turn()
                print(file=peer.stdin)
    if peer.returncode:
        raise subprocess.CalledProcessError(peer.returncode, command)
    with np.load(found) as results:
        return dict(results)


def peer_python(name: str, setup: Setup) -> Path:
    folder = HERE.parent / ".peers" / name
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    installed = folder / "-".join(REQUIREMENTS[name]).replace("<", "")
    if not installed.exists():
        print(f"Installing {name}", file=sys.stderr)
        base = _python_312(setup) if name == "pictologics" else sys.executable
        subprocess.run([base, "-m", "venv", "--clear", folder], check=True)
        for packages in filter(None, [BUILD_REQUIREMENTS.get(name), REQUIREMENTS[name]]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        installed.touch()
    return python


def _python_312(setup: Setup) -> str:
    for name in [setup.python] if setup.python else [sys.executable, "python3.12", "python3.13"]:
        check = [shutil.which(name) or "", "-c", "import sys; sys.exit(sys.version_info < (3, 12))"]
        if check[0] and subprocess.run(check, capture_output=True).returncode == 0:
            return check[0]
    sys.exit("pictologics needs Python 3.12 or later. Name its interpreter with --python.")
