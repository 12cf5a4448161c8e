"""What the commands do with input that they cannot use, or must not replace."""

import shutil

import pytest

from tests.making import read_rows, write_rows


def test_inputs_are_never_overwritten(table, tmp_path, command):
    folder = shutil.copytree(table.parent, tmp_path / "copy")
    clash = write_rows(folder / "t.csv", [read_rows(table)[0] | {"id": "3"}, read_rows(table)[5]])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for arguments in (
        ("features", clash, "-o", clash),
        ("render", folder / "1.png", "-o", folder / "1.png"),
        ("segment", clash, "-o", folder),
    ):
        status, _, errors = command(*arguments)
        assert status == 1
        assert "is an input" in errors
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_bad_input_is_one_line_and_no_traceback(table, tmp_path, command):
    (tmp_path / "text.mvlib").write_text("not a library " * 20)
    (tmp_path / "headless.csv").write_text("a,b\n1,2\n")
    (tmp_path / "empty").mkdir()
    out = tmp_path / "out"
    for arguments, word in (
        (("info", tmp_path / "gone.dcm"), "gone.dcm"),
        (("render", table.parent / "1.png", "--frame", 3, "-o", out), "no frame 3"),
        (("features", tmp_path / "headless.csv", "-o", out), "no header row with id"),
        (("features", table.parent / "1.png", "-o", out), "1.png"),
        (("query", tmp_path / "text.mvlib", table, "-o", out), "not a mammoview library"),
        (("library", "add", tmp_path / "text.mvlib", table), "not a mammoview library"),
        (("library", "add", tmp_path / "new.mvlib", tmp_path / "empty"), "holds no"),
        (("evaluate", tmp_path / "gone.mvlib", "-o", out), "no such library"),
        (("calcifications", table.parent / "1.png", "--spacing", 70, "-o", out), "not plausible"),
        (("slides", "evaluate", tmp_path / "empty", "-o", out), "no fields"),
        (("segmnet",), "no such file, folder or command"),
    ):
        status, _, errors = command(*arguments)
        assert status == 1, errors
        assert len(errors.splitlines()) == 1, errors
        assert word in errors, errors
    assert {path.name for path in tmp_path.iterdir()} == {"text.mvlib", "headless.csv", "empty"}


@pytest.mark.parametrize(
    ("name", "out"), [("calcifications", "other.png"), ("calcifications", "a.mvlib"), ("render", "a.dcm")]
)
def test_an_output_never_replaces_a_file_of_another_kind(name, out, table, tmp_path, command):
    (tmp_path / out).write_text("precious")
    status, _, errors = command(name, table.parent / "1.png", "-o", tmp_path / out)
    assert status == 1
    assert out in errors
    assert (tmp_path / out).read_text() == "precious"
