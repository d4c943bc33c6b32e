"""Compiling the kernels once, before anyone waits for them."""

from pathlib import Path

from cadgui.paths import cache_folder, code_stamp
from cadgui.progress import Progress, ProgressCallback, silent


def is_warm() -> bool:
    return _marker().is_file()


def warm_up(report: ProgressCallback = silent) -> None:
    from cadgui.features import extraction
    from cadgui.learn import scorer

    stages = (extraction.warm_up, scorer.warm_up)
    for done, stage in enumerate(stages):
        report(Progress("Compiling kernels, on first start only", done, len(stages)))
        stage()
    cache_folder().mkdir(parents=True, exist_ok=True)
    _marker().touch()


def _marker() -> Path:
    return cache_folder() / f"compiled-{code_stamp('features', 'learn')}"
