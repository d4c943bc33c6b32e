"""Arrays computed from a case, kept under the content of its files."""

import hashlib
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cadgui.arrays import Array
from cadgui.data.cases import Case
from cadgui.data.loading import image_files
from cadgui.files import replacing


def cached(
    case: Case, folder: Path, settings: str, compute: Callable[[int], Mapping[str, Any]]
) -> dict[str, Array]:
    """What `compute` returns, as arrays. It is given a seed that follows from the content."""
    try:
        key = _content_key(case, settings)
    except OSError:  # Opening the case says what is wrong with its files.
        return _as_arrays(compute(0))
    path = folder / f"{key}.npz"
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), np.load(path) as kept:
        return dict(kept)
    arrays = _as_arrays(compute(int(key[:16], 16)))
    with suppress(OSError), replacing(path, durable=False) as draft:
        np.savez(draft, allow_pickle=False, **arrays)
    return arrays


def _as_arrays(values: Mapping[str, Any]) -> dict[str, Array]:
    return {name: np.asarray(value) for name, value in values.items()}


def _content_key(case: Case, settings: str) -> str:
    """Depends on the files' bytes and on how they are read, but not on their names."""
    reading = replace(case, name="", path=Path(), mask=None, label="", patient="", columns={})
    digest = hashlib.sha256(f"{reading} {settings}".encode())
    for source in filter(None, (*image_files(case), case.mask)):
        for path in (
            filter(Path.is_file, sorted(source.rglob("*"))) if source.is_dir() else [source]
        ):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
