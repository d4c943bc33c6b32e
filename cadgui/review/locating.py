"""Knowing a case's files by their content, and finding them again after a move."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cadgui.progress import Progress, ProgressCallback, silent
from cadgui.review.records import StoredCase

CHANGED = "File has changed"


def content_hash(files: Sequence[Path]) -> str:
    """It depends on neither their names nor their order."""
    digests = []
    for file in files:
        status = file.stat()
        digests.append(_digest(file, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()


def is_missing(case: StoredCase) -> bool:
    return not all(file.is_file() for file in case.files)


def trouble(case: StoredCase) -> str:
    """What is wrong with a case's file, in a few words; empty if nothing is."""
    try:
        return "" if content_hash(case.files) == case.content_hash else CHANGED
    except OSError:
        return "File not found"


def survey(cases: Sequence[StoredCase], report: ProgressCallback = silent) -> dict[int, str]:
    """Each troubled case's id and trouble."""
    troubles = {}
    for done, case in enumerate(cases):
        report(Progress("Checking files", done, len(cases)))
        if found := trouble(case):
            troubles[case.id] = found
    return troubles


def find_moved(
    cases: Sequence[StoredCase], folder: Path, report: ProgressCallback = silent
) -> list[StoredCase]:
    """Those missing cases whose very content is somewhere in `folder`, with their new paths."""
    missing = [case for case in cases if is_missing(case)]
    files = sorted(path for path in folder.resolve().rglob("*") if path.is_file())
    found = []
    for done, case in enumerate(missing):
        for candidate in _candidates(case, files):
            report(Progress("Looking for moved files", done, len(missing)))
            with suppress(OSError):
                if content_hash(candidate.files) == case.content_hash:
                    found.append(candidate)
                    break
    return found


def _candidates(case: StoredCase, files: list[Path]) -> Iterator[StoredCase]:
    """Files of the same name come first; a single file may also have been renamed."""
    name = case.files[0].name
    depth = len(Path(case.members[0]).parts) if case.members else 0
    for file in files:
        if file.name == name:
            yield replace(case, path=[file, *file.parents][min(depth, len(file.parents))])
    if not case.members:
        yield from (replace(case, path=file) for file in files if file.suffix == case.path.suffix)


@lru_cache(50_000)
def _digest(file: Path, stamp: object) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
