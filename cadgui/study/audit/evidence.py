"""What the audit knows of the rows, whether they are images or a table's."""

from dataclasses import dataclass

from cadgui.arrays import Array


@dataclass(frozen=True)
class AuditEvidence:
    """Each array has an entry for each of `rows`. Equal numbers in a grouping mark a set."""

    rows: Array
    """The rows that could be read."""
    identical: Array
    similar: Array
    """Identical rows and near duplicates."""
    copies: Array
    """Rows that are different outlines on one image, and so no duplicates of each other."""
    looks: Array
    """(rows, values), close together for rows that are alike."""
    kinship: dict[str, Array]
    """Groupings that stand in for a patient column, by the words for their cause."""
    suspects: dict[str, Array]
    """Things that should not predict the label, by their name: (rows, values) numbers, or text."""
