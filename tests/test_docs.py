"""The manual's examples run, its links lead somewhere, and its lists are the program's."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import mammoview
from mammoview.exchange.outputs import write_png
from mammoview.features.catalogue import FEATURES
from mammoview.gui import app
from mammoview.gui.actions import ACTIONS
from mammoview.store.library import Library
from tests import making

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["mammoview"]]


@pytest.fixture
def examples(table, phantom, demo, folders, tmp_path, monkeypatch):
    """A working folder with the files that the examples name."""
    folder = shutil.copytree(table.parent, tmp_path / "examples")
    monkeypatch.chdir(folder)
    phantom.save(folder / "mammogram.dcm", "Patient-1")
    shutil.copytree(demo[0], "cases")
    # The examples add files that do not say that they are phantoms, and a library holds only one sort.
    Library("masses.mvlib", create=True).put(replace(entry, synthetic=False) for entry in Library(demo[1]))
    for number, path in enumerate(sorted(shutil.copytree(folders, folder / "fields").rglob("*.png"))[:2], 1):
        shutil.copy(path, f"field-{number}.png")
    name = "Mass-Test_P_00001_LEFT_CC"
    mask = folder / "p1-CC-0-mask.png"
    write_png(folder / "CBIS-DDSM" / name / "1.png", phantom.pixels)
    shutil.copy(mask, shutil.copytree(f"CBIS-DDSM/{name}", f"CBIS-DDSM/{name}_1") + "/1.png")
    row = {"patient_id": "P_00001", "abnormality id": 1, "pathology": "BENIGN", "image file path": f"{name}/1.dcm"}
    making.write_rows(folder / "CBIS-DDSM" / "mass_case_description_test_set.csv", [row])
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, examples, command, monkeypatch):
    monkeypatch.setattr(app, "run", lambda paths, library, demo: 0)  # tests/gui opens the window itself.
    for words in commands(page):
        status, _, errors = command(*words)
        assert status == 0, words
        assert errors == ""
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("number", range(len(blocks(ROOT / "docs" / "python.md", "python"))))
def test_the_python_runs(number, examples, capsys):
    exec(blocks(ROOT / "docs" / "python.md", "python")[number], {})
    assert capsys.readouterr().out


def test_the_lesion_table_is_read(examples):
    (examples / "example.csv").write_text(blocks(ROOT / "docs" / "formats.md", "csv")[0])
    assert mammoview.add_source("new.mvlib", "example.csv").added == 1


def test_every_name_of_the_api_is_described():
    text = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in mammoview.__all__ if name not in text] == []


def test_the_features_are_the_catalogue():
    def family(key):
        key = re.sub(r"_(faint|clear)$", "_<level>", re.sub(r"_(fine|medium|coarse)$", "_<scale>", key))
        return re.sub(r"_(core|rim|edge|near|far)(?=_<|$)", "_<band>", key)

    def meaning(feature):
        return f"{feature.meaning}, in {feature.unit}" if feature.unit else feature.meaning

    listed = re.findall(r"^\| `([a-z].*?)` \| (.*) \|$", (ROOT / "docs" / "features.md").read_text("utf-8"), re.M)
    assert dict(listed) == {family(one.key): meaning(one) for one in FEATURES}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_keys_exist(page):
    text = page.read_text("utf-8")
    for target, heading in re.findall(r"\]\(([\w/.-]*)#?([\w-]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert heading in [title.lower().replace(" ", "-") for title in titles]
    keys = set(re.findall(r"\b(?:(?:Ctrl|Shift)\+)+[A-Z0-9]\b", text))
    assert keys <= {action.shortcut for action in ACTIONS.values()}
