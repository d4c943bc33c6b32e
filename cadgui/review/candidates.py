"""Which models are tried on a case, and in what order."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cadgui import __version__
from cadgui.errors import InputError
from cadgui.model.shipped import model_path, shipped_models
from cadgui.review.records import Lesion, StoredCase

DEMO = "demo"


@dataclass(frozen=True)
class CandidateModels:
    sources: tuple[str, ...] = ()
    """Shipped models' names and model files' paths, the preferred first."""
    basis: str = ""
    """Changes whenever the same outline might get another result."""
    chosen: bool = False
    """Whether the reader chose the one model, and so wants to hear its refusal."""

    def has_assessed(self, lesion: Lesion) -> bool:
        return lesion.result is not None and lesion.result.basis == self.basis


class ModelLibrary:
    """The models that the reader has loaded, latest first, then the shipped ones."""

    def __init__(self, preferred: Sequence[str], workspace: Path) -> None:
        self.sources = list(dict.fromkeys([*preferred, *shipped_models()]))
        self._stamps = {source: model_stamp(source) for source in self.sources}
        self._phantoms = workspace.resolve().parent if DEMO in preferred else None

    def candidates(self, case: StoredCase) -> CandidateModels:
        # Trained on phantoms, the demo model has nothing to say about any other image.
        is_phantom = self._phantoms in case.path.parents and not case.modality
        automatic = (source for source in self.sources if source != DEMO or is_phantom)
        sources = (case.model,) if case.model else tuple(automatic)
        facts = (__version__, case.model, [(it, self._stamps.get(it)) for it in sources])
        basis = hashlib.sha256(ascii(facts).encode()).hexdigest()
        return CandidateModels(sources, basis, bool(case.model))


def model_stamp(source: str) -> tuple[int, int] | None:
    """Tells a model file from a later one of the same name. None if it has gone."""
    try:
        status = model_path(source).stat()
    except (InputError, OSError):
        return None
    return status.st_size, status.st_mtime_ns
