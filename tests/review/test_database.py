import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest

from cadgui.errors import InputError
from cadgui.review.workspace import Workspace
from tests.readings import arrival, square

WRITER = """
import itertools, sys
from pathlib import Path
from cadgui.imaging.roi import Roi
from cadgui.review.records import Outline
from cadgui.review.workspace import Workspace

workspace = Workspace(Path(sys.argv[1]))
workspace.path.read_bytes()  # As when its folder is dropped on the window.
for number in itertools.count():
    lesion = workspace.save_outline(1, Outline("x", 0, Roi.rectangle((0, 0, 5, number))))
    workspace.set_reading(1, lesion, verdict="benign")
    print(lesion, flush=True)
"""


@contextmanager
def writing(path):
    """Another process that saves lesions, names each once it is saved, and is then killed."""
    command = [sys.executable, "-c", WRITER, str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
        saved = [writer.stdout.readline()]
        try:
            yield saved
        finally:
            writer.kill()
        saved += writer.stdout.readlines()


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_process_loses_nothing_and_leaves_no_lock(workspace, seed):
    workspace.add([arrival()])
    workspace.close()
    with writing(workspace.path) as saved:
        with pytest.raises(InputError, match="open in another cadgui"):
            Workspace(workspace.path)
        time.sleep(random.Random(seed).uniform(0, 0.1))
    with closing(Workspace(workspace.path)) as reopened:
        kept = {it.id for it in reopened.review(1).lesions if it.reading.verdict}
    assert kept >= {int(line) for line in saved}


def test_a_full_disk_is_named_and_changes_nothing(workspace):
    [case] = workspace.add([arrival()])
    before = workspace.review(case)
    workspace._run("PRAGMA max_page_count = 1")
    with pytest.raises(InputError, match="full disk"):
        workspace.save_outline(case, square(name="x" * 50_000))
    assert workspace.review(case) == before
    workspace._run("PRAGMA max_page_count = 10000")
    workspace.save_outline(case, square(name="x" * 50_000))
    assert len(workspace.review(case).outlines) == 1


def test_a_read_only_folder_is_named(workspace):
    workspace.close()
    folder = workspace.path.parent
    folder.chmod(0o500)
    try:
        if os.access(folder, os.W_OK):
            pytest.skip("this user may write anywhere")
        for path in (workspace.path, folder / "new.cadwork", folder / "below" / "new.cadwork"):
            with pytest.raises(InputError, match="cannot be written"):
                Workspace(path)
    finally:
        folder.chmod(0o700)


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        Workspace(tmp_path / "file" / "work.cadwork")


def test_a_newer_format_is_refused_by_name(workspace):
    workspace._run("PRAGMA user_version = 99")
    workspace.close()
    with pytest.raises(InputError, match="format version 99"):
        Workspace(workspace.path)


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("not a database " * 100)
    with closing(sqlite3.connect(tmp_path / "foreign")) as other:
        other.execute("CREATE TABLE theirs (x)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(InputError, match="not a cadgui workspace"):
            Workspace(path)
        assert path.read_bytes() == before
