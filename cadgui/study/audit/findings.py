"""What an audit finds. It holds no identifiers, so it can go into reports and model files."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal[
    "duplicates",
    "near duplicates",
    "conflicting labels",
    "repeated patients",
    "no patient column",
    "one scan per class",
    "shortcut",
    "leak",
    "unreadable",
]


class AuditFinding(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind
    text: str
    rows: tuple[int, ...] = ()
    """The rows concerned, counted from 0."""
    serious: bool = False
    """Whether held-out results may mislead even though related rows share a fold."""
    auc: float | None = None
    """For a shortcut, how well it alone predicts the label."""


class Audit(BaseModel):
    model_config = ConfigDict(frozen=True)

    findings: tuple[AuditFinding, ...]
    """The serious ones first."""
    groups: tuple[int, ...]
    """A number for each row. A patient's rows and all their duplicates share one."""
