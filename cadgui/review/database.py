"""The workspace's SQLite file: its tables, its lock, and writes that survive a power cut."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from cadgui.errors import InputError
from cadgui.versions import check_format

FORMAT = 1
NOWHERE = Path(":memory:")
_APPLICATION_ID = int.from_bytes(b"CADW")
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (id INTEGER PRIMARY KEY AUTOINCREMENT, facts TEXT NOT NULL, thumbnail BLOB);
-- A case's history of edits. A lesion is its last revision that is not undone; no roi deletes it.
CREATE TABLE revisions (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    lesion_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    frame INTEGER NOT NULL,
    roi TEXT,
    breasts INTEGER NOT NULL, -- The outline's kind, by number: 0 is a lesion.
    label TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX revisions_of_case ON revisions (case_id);
-- In these two, lesion 0 and revision 0 stand for a case without an outline.
CREATE TABLE opinions (
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    lesion_id INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    notes TEXT NOT NULL,
    unaided TEXT NOT NULL,
    PRIMARY KEY (case_id, lesion_id)
);
CREATE TABLE results (
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (case_id, revision)
);
COMMIT;
"""
# The first release wrote its files without these tables, and ignores them.
_OPTIONAL_TABLES = """
BEGIN;
-- How a revision was made: by which method, from which file, and with what warnings.
CREATE TABLE IF NOT EXISTS origins (
    revision INTEGER PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
    method TEXT NOT NULL,
    source TEXT NOT NULL,
    notes TEXT NOT NULL,
    overruled INTEGER NOT NULL
);
-- Each change of a verdict, with the case's last revision at the time, for undo and redo.
CREATE TABLE IF NOT EXISTS verdict_edits (
    edit INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    lesion_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    follows_edit INTEGER NOT NULL,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS verdict_edits_of_case ON verdict_edits (case_id);
COMMIT;
"""
_NOT_WRITABLE = "cannot be written. Make its folder writable, or open another workspace."
_NOT_A_WORKSPACE = "is not a cadgui workspace, or is damaged. Open another workspace."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "is open in another cadgui. Close that one, or open another workspace.",
    sqlite3.SQLITE_FULL: "is on a full disk, so this change was not saved. Free some space.",
    sqlite3.SQLITE_IOERR: "cannot be written, so this change was not saved. Check its folder.",
    sqlite3.SQLITE_READONLY: _NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _NOT_WRITABLE,
    sqlite3.SQLITE_NOTADB: _NOT_A_WORKSPACE,
    sqlite3.SQLITE_CORRUPT: _NOT_A_WORKSPACE,
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._refusal(_NOT_WRITABLE) from error
        with ExitStack() as opened, self._explained():
            if path != NOWHERE:
                _hold(opened.enter_context(_connect(_lock_file(path))))
            self._connection = opened.enter_context(_connect(path))
            self._connection.text_factory = partial(bytes.decode, errors="replace")
            self._prepare()
            self.close = opened.pop_all().close

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What runs inside is on the disk, whole, when this ends; or none of it is."""
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def _prepare(self) -> None:
        self.run("PRAGMA locking_mode = EXCLUSIVE")  # So the log needs no shared memory.
        is_new = not self.run("SELECT name FROM sqlite_master")
        if not is_new and self.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise self._refusal(_NOT_A_WORKSPACE)
        check_format(self.path, self.run("PRAGMA user_version")[0][0], FORMAT)
        self.run("PRAGMA journal_mode = WAL")
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA fullfsync = ON")
        self.run("PRAGMA foreign_keys = ON")
        self.run("PRAGMA secure_delete = ON")  # A removed case leaves no name behind.
        if is_new:
            self._connection.executescript(_SCHEMA)
        tables = {name for (name,) in self.run("SELECT name FROM sqlite_master")}
        if not tables >= {"settings", "cases", "revisions", "opinions", "results"}:
            raise self._refusal(_NOT_A_WORKSPACE)
        self._connection.executescript(_OPTIONAL_TABLES)
        # A read-only file shows itself only on a write: better now than at the first outline.
        self.run(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if cause := _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise self._refusal(cause) from error
            raise

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"The workspace {self.path} {cause}")


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=0, isolation_level=None))


def _lock_file(path: Path) -> Path:
    """Not the workspace itself: POSIX drops a file's locks when a scan of its folder reads it."""
    return path.resolve().with_name(f".{path.resolve().name}.lock")


def _hold(lock: sqlite3.Connection) -> None:
    """SQLite's lock works on every system, and dies with the process that holds it."""
    lock.execute("PRAGMA journal_mode = OFF")
    lock.execute("BEGIN EXCLUSIVE")
