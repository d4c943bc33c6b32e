"""The layout's rules that the import contracts cannot state."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import cadgui

PACKAGE = Path(cadgui.__file__).parent
SOURCES = list(PACKAGE.rglob("*.py"))


def test_no_public_class_name_is_used_twice():
    pattern = re.compile(r"^class ([A-Z]\w*)", re.MULTILINE)
    names = Counter(name for path in SOURCES for name in pattern.findall(path.read_text("utf-8")))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_folder_has_more_than_twenty_files():
    sizes = Counter(path.parent for path in SOURCES)
    assert [folder for folder, size in sizes.items() if size > 20] == []


def imports_of(path):
    """Deferred ones too, and each imported name, since it may be a module."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_no_modules_import_each_other_in_a_circle():
    graph = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): set(imports_of(path))
        for path in SOURCES
    }
    graph = {name.removesuffix(".__init__"): imported for name, imported in graph.items()}
    assert graph.keys() <= set(TopologicalSorter(graph).static_order())
