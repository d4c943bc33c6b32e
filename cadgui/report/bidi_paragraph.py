"""Paragraphs with Hebrew or Arabic, which are broken into lines before each line is reordered."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache

from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, Paragraph

from cadgui.report.fonts import BOLD, RIGHT_TO_LEFT, Direction, markup, printed_width

_width = lru_cache(4096)(printed_width)


class BidiParagraph(Flowable):
    """Begins with `label` in bold. Text that fits on one line keeps the alignment of its style."""

    def __init__(self, words: str, style: ParagraphStyle, label: str = "") -> None:
        super().__init__()
        self.style, self._words, self._label = style, words, label
        self.width = 0.0
        self._lines: list[Paragraph] = []
        self._part = slice(None)
        """Which of the lines it shows, once it has been split between pages."""

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        if not self._lines or (width != self.width and self._part == slice(None)):
            self._lines = list(self._set(width))
        self.width = width
        self.height = sum(line.wrap(width, height)[1] for line in self._lines[self._part])
        return self.width, self.height

    def split(self, width: float, height: float) -> list[Flowable]:
        self.wrap(self.width or width, height)  # A table's cell gives its width with the padding.
        start, stop, _ = self._part.indices(len(self._lines))
        end = start
        while end < stop and (height := height - self._lines[end].height) >= 0:
            end += 1
        if not start < end < stop:
            return []
        first, second = copy(self), copy(self)
        first._part, second._part = slice(start, end), slice(end, stop)
        return [first, second]

    def draw(self) -> None:
        bottom = self.height
        for line in self._lines[self._part]:
            bottom -= line.height
            line.drawOn(self.canv, 0, bottom)

    def _set(self, width: float) -> Iterator[Paragraph]:
        lines = self._words.splitlines()
        parts = [part for line in lines for part in _directed(line)]
        label = f'<font name="{BOLD}">{markup(self._label)}</font> ' * bool(self._label)
        indent = _width(f"{self._label} ", BOLD, self.style.fontSize) * bool(label)
        if len(lines) == 1 and len(self._broken(lines[0], width, indent)) == 1:
            yield Paragraph(label + " ".join(markup(*part) for part in parts), self.style)
            return
        if label and parts[0][1] == "R":
            parts.insert(0, ("", "L"))
        for words, direction in parts:
            turns = direction == "R" and self.style.alignment == TA_LEFT
            style = self.style.clone("", alignment=TA_RIGHT) if turns else self.style
            for line in self._broken(words, width, indent):
                yield Paragraph(label + markup(line, direction) or "&nbsp;", style)
                label, indent = "", 0

    def _broken(self, text: str, width: float, indent: float) -> list[str]:
        font = self.style.fontName, self.style.fontSize
        lines, used = [""], indent
        for word in self._words_within(text, width):
            if used and used + _width(word, *font) > width:
                lines.append("")
                used = 0
            lines[-1] += f"{word} "
            used += _width(word, *font) + _width(" ", *font)
        return [line.rstrip() for line in lines]

    def _words_within(self, text: str, width: float) -> Iterator[str]:
        """A word that is wider than a line comes in pieces."""
        font = self.style.fontName, self.style.fontSize
        for word in text.split():
            while len(word) > 1 and _width(word, *font) > width:
                ends = (i for i in range(1, len(word)) if _width(word[: i + 1], *font) > width)
                end = next(ends)
                yield word[:end]
                word = word[end:]
            yield word


def _directed(line: str) -> list[tuple[str, Direction]]:
    """After an English lead such as "Note:", mostly right-to-left text is a paragraph by itself."""
    if not (first := RIGHT_TO_LEFT.search(line)):
        return [(line, "L")]
    lead = "".join(line[: first.start()].rpartition(": ")[:2])
    rest = line.removeprefix(lead)
    if 2 * len(RIGHT_TO_LEFT.findall(rest)) < sum(map(str.isalpha, rest)):
        return [(line, "L")]
    return [(lead, "L"), (rest, "R")] if lead else [(rest, "R")]
