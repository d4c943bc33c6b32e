"""Rewriting a TOML file without losing the comments that its user typed there."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomli_w

from cadgui.files import replacing

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
_LINE = re.compile(rf"((?:{_STRING}|[^#\n])*)([^\n]*)\n", re.S)
_HEADER = re.compile(r"(?:\s*#.*\n)*")


@dataclass(frozen=True)
class _Line:
    above: list[str]
    """The comments and empty lines before it."""
    code: str
    comment: str

    @property
    def text(self) -> str:
        return f"{self.code}  {self.comment}".rstrip()

    @property
    def key(self) -> str:
        """The same however it is spaced or quoted."""
        return re.sub(r"""[\s"']""", "", self.code)


def write_toml(path: Path, fields: dict[str, Any]) -> None:
    """A line that changes or goes is itself kept as a comment, if it had one."""
    text = tomli_w.dumps(fields)
    if path.is_file() and "#" in (old := path.read_text("utf-8-sig", errors="replace")):
        text = _with_comments(_laid_out_like(old, fields), f"{old}\n")
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _laid_out_like(old: str, fields: dict[str, Any]) -> str:
    """Short tables would be written inline, and the comments of an [[array]] lose their place."""
    arrays = {name: it for name, it in fields.items() if it and f"\n[[{name}]]" in old}
    parts = [tomli_w.dumps({name: it for name, it in fields.items() if name not in arrays})]
    for name, tables in arrays.items():
        parts += [
            f"[[{name}]]" + tomli_w.dumps({name: it}).removeprefix(f"[{name}]") for it in tables
        ]
    return "\n".join(parts)


def _with_comments(text: str, old_text: str) -> str:
    header = _HEADER.findall(old_text)[0]
    *old, end = _lines(old_text.removeprefix(header))
    new = _lines(text)[:-1]
    matcher = SequenceMatcher(None, [it.key for it in old], [it.key for it in new], autojunk=False)
    written = header.splitlines()
    for change, *bounds in matcher.get_opcodes():
        was, now = old[slice(*bounds[:2])], new[slice(*bounds[2:])]
        if change == "equal":
            for before, after in zip(was, now, strict=True):
                written += [*after.above, *filter(None, before.above)]
                written.append(f"{after.code}  {before.comment}".rstrip())
            continue
        for line in was:
            written += filter(None, line.above)
            if line.comment or any(line.above):
                written += [f"# {part}" for part in line.text.split("\n")]
        written += [each for line in now for each in (*line.above, line.code)]
    return "\n".join([*written, *filter(None, end.above), ""])


def _lines(text: str) -> list[_Line]:
    """The last has no code, and holds the comments at the end."""
    lines: list[_Line] = []
    above: list[str] = []
    for code, comment in _LINE.findall(text):
        if code.strip():
            lines.append(_Line(above, code.rstrip(), comment))
            above = []
        else:
            above.append(comment)
    return [*lines, _Line(above, "", "")]
