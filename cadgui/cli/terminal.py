"""Messages and progress go to standard error; results go to standard output."""

import io
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

from cadgui.phrases import listed
from cadgui.progress import Progress, ProgressCallback

_REDRAW_SECONDS = 0.1


def write_utf8() -> None:
    """Windows gives redirected output a code page, which lacks most of the world's letters."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def tell(message: str) -> None:
    typer.echo(message, err=True)


def tell_notes(cases: Iterable[tuple[str, Iterable[str]]]) -> None:
    """Print each note once, after the names of the cases that have it."""
    noted: dict[str, list[str]] = {}
    for name, notes in cases:
        for note in notes:
            noted.setdefault(note, []).append(name)
    for note, names in noted.items():
        tell(f"{listed(names)}: {note}")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def status_line() -> Iterator[ProgressCallback]:
    """Shows `Progress` on one line of a terminal. A log gets a line for each stage instead."""
    stage, due = "", 0.0

    def show(event: object) -> None:
        nonlocal stage, due
        if not isinstance(event, Progress):
            return
        if not sys.stderr.isatty():
            if event.text != stage:
                tell(event.text)
        elif event.text != stage or time.monotonic() >= due:
            _overwrite(
                f"{event.text}: {event.done} of {event.total}" if event.total else event.text
            )
            due = time.monotonic() + _REDRAW_SECONDS
        stage = event.text

    try:
        yield show
    finally:
        if sys.stderr.isatty():
            _overwrite("")


def _overwrite(text: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    typer.echo(f"\r{text[:width]:{width}}\r", err=True, nl=False)
