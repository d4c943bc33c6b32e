"""Which models a case is offered to, and in what order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cadgui import __version__
from cadgui.errors import InputError
from cadgui.model.shipped import model_path, shipped_models
from cadgui.review.records import Finding, StoredCase

DEMO = "demo"


@dataclass(frozen=True)
class Offer:
    sources: tuple[str, ...]
    """Shipped models' names and model files' paths, the preferred first."""
    basis: str
    """Changes whenever the same outline might get another result."""
    insisted: bool
    """Whether the reader chose the one model, and so wants to hear its refusal."""

    def is_answered(self, finding: Finding) -> bool:
        return finding.result is not None and finding.result.basis == self.basis


class Library:
    """The models that the reader has loaded, latest first, then the shipped ones."""

    def __init__(self, preferred: Sequence[str], workspace: Path) -> None:
        self.sources = list(dict.fromkeys([*preferred, *shipped_models()]))
        self._stamps = {source: model_stamp(source) for source in self.sources}
        self._phantoms = workspace.resolve().parent if DEMO in preferred else None

    def offer(self, case: StoredCase) -> Offer:
        # Trained on phantoms, the demo model has nothing to say about any other image.
        is_phantom = self._phantoms in case.path.parents and not case.modality
        automatic = (source for source in self.sources if source != DEMO or is_phantom)
        sources = (case.model,) if case.model else tuple(automatic)
        facts = (__version__, case.model, [(it, self._stamps.get(it)) for it in sources])
        return Offer(sources, hashlib.sha256(ascii(facts).encode()).hexdigest(), bool(case.model))


def model_stamp(source: str) -> tuple[int, int] | None:
    """Tells a model file from a later one of the same name. None if it has gone."""
    try:
        status = model_path(source).stat()
    except (InputError, OSError):
        return None
    return status.st_size, status.st_mtime_ns
