"""The third-party notices, written from the files that the bundle really holds."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from contents import Entry, from_system

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = {".py", ".pyc", ".pyi"}
_PREFACE = """\
cadgui is under the MIT licence. This bundle also holds the software below.

Libraries under the LGPL (Qt, PySide6, FFmpeg and others) are separate files, which you may
replace. flyr is under the EUPL. The source of each Python package is at the address given for it,
and Qt's is at https://download.qt.io. The GPL's text is here only because the LGPL refers to it.
PyInstaller's launcher and the GCC runtime libraries come with exceptions that let them be
distributed under any terms.

The shipped models were trained on public data, which each model's card credits. Their networks are
fine-tuned from timm's resnet18.a1_in1k (Wightman et al. 2021, Apache-2.0) and DINOv2 (Oquab et al.
2023, Apache-2.0) on BUS-BRA (Gómez-Flores, Gregorio-Calas and Pereira 2024), BUS-UCLM (Vallez et
al. 2025, CC BY 4.0), BrEaST-Lesions-USG (Pawłowska et al. 2024, CC BY 4.0), CBIS-DDSM (Lee et al.
2017, CC BY 3.0), LIDC-IDRI (Armato et al. 2011, CC BY 3.0) and NIH Pancreas-CT (Roth et al. 2015,
CC BY 3.0).
"""


def notices(entries: Iterable[Entry]) -> str:
    sources = {source for _, source, kind in entries if kind != "SYMLINK" and source}
    sources = {source for source in sources if ".dist-info" not in source}
    sections = [*_python(), *_packages(sources), *_system_libraries(sources)]
    texts = sorted((Path(__file__).parent / "licences").iterdir())
    index = "".join(f"  {title}\n" for title, _ in sections)
    sections += [(path.stem, _read(path)) for path in texts]
    rule = "=" * 100
    body = (f"{rule}\n{title}\n{rule}\n\n{text}\n" for title, text in sections)
    return "\n".join([_PREFACE, index, *body])


def _python() -> Iterator[tuple[str, str]]:
    folder = sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib")
    yield f"Python {platform.python_version()}: PSF-2.0", _read(Path(folder, "LICENSE.txt"))


def _packages(sources: set[str]) -> Iterator[tuple[str, str]]:
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = [Path(str(file.locate())) for file in package.files or ()]
        if package.name == "cadgui" or sources.isdisjoint(map(str, files)):
            continue
        texts = [
            _read(file)
            for file in files
            if _LICENCE_FILE.search(file.name)
            and file.suffix not in _CODE
            and "DarkGarden" not in file.name  # reportlab's GPL font, which is left out
        ]
        address = f"https://pypi.org/project/{package.name}/{package.version}/"
        title = f"{package.name} {package.version}: {_licence_name(package)}"
        yield title, "\n\n".join([address, *texts])


def _licence_name(package: Distribution) -> str:
    if package.name.startswith("pyinstaller"):
        return "only the launcher and start-up hooks, which any program may carry"
    metadata = package.metadata
    classifiers = [c for c in metadata.get_all("Classifier", []) if c.startswith("License ::")]
    return (
        metadata.get("License-Expression")
        or ", ".join(classifier.split(" :: ")[-1] for classifier in classifiers)
        or metadata.get("License", "see below").splitlines()[0]
    )


def _system_libraries(sources: set[str]) -> Iterator[tuple[str, str]]:
    """Debian and its relatives keep each package's terms in a known place."""
    names = [Path(source).name for source in sources if ".so" in source and from_system(source)]
    if not names:
        return
    if not shutil.which("dpkg"):
        raise SystemExit("Build the Linux bundle on Debian or Ubuntu, for its libraries' notices.")
    search = ["dpkg", "--search", *(f"*/{name}" for name in names)]
    owners = subprocess.run(search, capture_output=True, text=True).stdout
    for package in sorted({line.split(":")[0] for line in owners.splitlines()}):
        yield f"{package} (system library)", _read(Path("/usr/share/doc", package, "copyright"))


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace")
