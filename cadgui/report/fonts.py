"""Setting users' text as text, in whatever script it is written."""

import re
import unicodedata
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal
from xml.sax.saxutils import escape

from arabic_reshaper import reshape
from bidi import get_display
from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, fontManager, get_font
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfbase.ttfonts import TTFError, TTFont

Direction = Literal["L", "R"]
"""Of a paragraph: from the left, or from the right."""
REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
_FAMILY = "DejaVu Sans"
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_BUILT_IN = Path(get_data_path(), "fonts", "ttf")

_regular = TTFont(REGULAR, _BUILT_IN / f"{REGULAR}.ttf")
registerFont(_regular)
registerFont(TTFont(BOLD, _BUILT_IN / f"{BOLD}.ttf"))


def markup(text: str, direction: Direction | None = None) -> str:
    """What a reportlab paragraph needs to show `text` exactly. Right-to-left text must not wrap."""
    return "<br/>".join(_line(line, direction) for line in text.splitlines())


def printed_width(text: str, font: str, size: float) -> float:
    """In points, of one line as `markup` sets it."""
    runs = groupby(reshape(unicodedata.normalize("NFC", text)), _pdf_font)
    return sum(stringWidth("".join(run), other or font, size) for other, run in runs)


def families(text: str) -> list[str]:
    """The font families that matplotlib needs for `text`."""
    others = (_installed(character) for character in set(text) if not _is_usual(character))
    return [_FAMILY, *sorted({font.name for font in others if font})]


def _line(text: str, direction: Direction | None) -> str:
    text = unicodedata.normalize("NFC", text)
    if direction == "R" or RIGHT_TO_LEFT.search(text):
        text = str(get_display(reshape(text), base_dir=direction))
    runs = ((font, escape("".join(run))) for font, run in groupby(text, _pdf_font))
    return "".join(f'<font name="{font}">{run}</font>' if font else run for font, run in runs)


def _is_usual(character: str) -> bool:
    return character.isspace() or ord(character) in _regular.face.charToGlyph


@cache
def _pdf_font(character: str) -> str:
    """The font for a character that the usual one lacks; otherwise empty."""
    if _is_usual(character):
        return ""
    if (font := _installed(character)) and (name := _embedded(font.fname)):
        return name
    # PDF viewers supply these two themselves.
    korean = unicodedata.name(character, "").startswith("HANGUL")
    return _viewer_font("HYSMyeongJo-Medium" if korean else "STSong-Light")


@cache
def _installed(character: str) -> FontEntry | None:
    for font in fontManager.ttflist:
        path = Path(font.fname)
        plain = font.style == "normal" and font.weight == 400 and path.parent != _BUILT_IN
        if plain and path.exists() and get_font(path).get_char_index(ord(character)):
            return font
    return None


@cache
def _embedded(path: str) -> str:
    """Empty for a font that reportlab cannot embed."""
    try:
        font = TTFont(Path(path).stem, path)
    except TTFError:
        return ""
    registerFont(font)
    return font.fontName


@cache
def _viewer_font(name: str) -> str:
    registerFont(UnicodeCIDFont(name))
    return name
