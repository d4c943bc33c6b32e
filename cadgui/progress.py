"""How long jobs report. A callback pauses its job by blocking and stops it with `Cancelled`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Progress:
    text: str
    done: int = 0
    total: int = 0
    """Zero where the amount of work is unknown."""

    def __str__(self) -> str:
        return f"{self.text}: {self.done:,} of {self.total:,}" if self.total else f"{self.text}…"


ProgressCallback = Callable[[Any], None]
"""Receives immutable events: `Progress`, or a job's own kinds."""


def silent(event: object) -> None:
    """The report of a job that nobody watches."""
