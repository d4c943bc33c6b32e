"""What a user types into a study's or a benchmark's files outlasts the next run."""

import tomllib

import tomli_w

from cadgui.study.toml_files import write_toml
from tests.datasets import planted, write_table

PLAN = """# For the March meeting
data = "../t.csv"
folds = 2  # few cases

[search]
inner_folds = 2

# The baseline
[[arms]]
selector = "none"
"""


def test_a_study_file_is_left_alone_or_keeps_its_comments(tmp_path, run):
    write_table(tmp_path / "t.csv", planted(rows=24, width=3))
    (folder := tmp_path / "S").mkdir()
    (path := folder / "study.toml").write_text(PLAN)
    assert run("study", path, "--out", folder, "--jobs", 1).status == 0
    assert path.read_text() == PLAN
    assert run("study", path, "--out", folder, "--jobs", 1, "--select", "ig").status == 0
    text = path.read_text()
    assert [arm["selector"] for arm in tomllib.loads(text)["arms"]] == ["none", "ig"]
    assert text.startswith("# For the March meeting\n")
    assert (
        "\nfolds = 2  # few cases\n" in text
        and '# The baseline\n[[arms]]\nselector = "none"' in text
    )


def test_a_benchmarks_files_are_left_alone_by_a_second_run(tmp_path, run):
    data = write_table(tmp_path / "t.csv", planted(rows=24, width=3))
    folder, quick = tmp_path / "B", ("--select", "none", "--folds", 2, "--inner-folds", 2)
    assert run("benchmark", data, "--out", folder, "--jobs", 1, "--repeats", 1, *quick).status == 0
    typed = {}
    for path in (folder / "benchmark.toml", folder / "settings.toml"):
        typed[path] = "# Mine\n" + path.read_text().replace(data.as_posix(), "../t.csv")
        path.write_text(typed[path])
    assert run("benchmark", folder, "--out", folder, "--jobs", 1).status == 0
    assert {path: path.read_text() for path in typed} == typed


def test_comments_stay_with_their_lines_and_change_no_meaning(tmp_path):
    (path := tmp_path / "a.toml").write_text(
        "\ufeffa='# no comment' # first\r\nb = '''\n# nor this\n'''\n# about c\nc = 1  # second\n"
        "[t]\nd = 1 # third\n# last",
        "utf-8",
    )
    fields = {"a": "# no comment", "b": "# nor this\n", "c": 2, "t": {"d": 1, "e": 'a "#" b'}}
    write_toml(path, fields)
    text = path.read_text("utf-8")
    assert tomllib.loads(text) == fields
    assert [line for line in text.splitlines() if line not in tomli_w.dumps(fields)] == [
        'a = "# no comment"  # first',
        "# about c",
        "# c = 1  # second",
        "d = 1  # third",
        "# last",
    ]
    write_toml(path, fields)
    assert path.read_text("utf-8") == text
