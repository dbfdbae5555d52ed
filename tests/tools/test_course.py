import json
import os
import re
import subprocess
import sys
from zipfile import ZipFile

import nbformat
import pytest

from tools import course
from tools.exercises import exercises, tagged
from tools.links import ROOT, relink

ORIGINALS = sorted(ROOT.glob("notebooks/*.ipynb"))
ANSWER = re.compile(r"### BEGIN SOLUTION\n(.*?)### END SOLUTION", re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "course"
    course.build(folder)
    return folder


@pytest.mark.parametrize("path", ORIGINALS, ids=lambda path: path.stem)
def test_a_copy_has_the_lesson_and_no_solution(folder, path):
    original, copy = (nbformat.read(file, as_version=4) for file in (path, folder / path.name))
    nbformat.validate(copy)
    assert "SOLUTION" not in json.dumps(copy)
    in_exercises = {cell.id for exercise in exercises(original) for cell in exercise.cells}
    kept = [cell for cell in course.lesson(original).cells if not tagged(cell, "explanation")]
    for before, after in zip(kept, copy.cells, strict=True):
        if before.id in in_exercises:
            assert not after.outputs
            assert not any(answer in after.source for answer in ANSWER.findall(before.source))
            compile(after.source, path.name, "exec")
        elif before.cell_type == "code":
            assert after.source == before.source and len(after.outputs) == len(before.outputs)
            assert after.metadata.get("editable", True)


@pytest.mark.parametrize("path", ORIGINALS, ids=lambda path: path.stem)
def test_a_copy_asks_for_nothing_that_only_the_repository_has(folder, path):
    text = "\n".join(cell.source for cell in nbformat.read(folder / path.name, as_version=4).cells)
    assert not course.NEEDS_REPOSITORY.search(text)
    assert not re.search(r"jupyter lab notebooks|[\"']\.\./|(from|import) (tools|tests)\b", text)


def test_the_zip_file_is_the_folder(folder):
    with ZipFile(folder.with_suffix(".zip")) as zipped:
        assert zipped.read("course/README.md") == (folder / "README.md").read_bytes()
        assert "course/project/results/librosa_features.csv" in zipped.namelist()
        for name in zipped.namelist():
            assert zipped.read(name) == (folder.parent / name).read_bytes()
            assert b"### BEGIN SOLUTION" not in zipped.read(name) or name.endswith("lecturers.md")


def test_every_link_stays_inside_the_folder(folder):
    links = [
        (page.parent / link).resolve()
        for page in [*folder.rglob("*.md"), *folder.glob("*.ipynb")]
        for link in re.findall(r"\]\((?!\w+:)([\w./-]+)[)#]", page.read_text("utf-8"))
    ]
    assert len(links) > 50
    assert [link for link in links if not (link.exists() and link.is_relative_to(folder))] == []


def test_the_folder_needs_no_checkout(folder):
    program = "from malr_utils import results; results.load('table3'); print(results.__file__)"
    environment = os.environ | {"PYTHONPATH": str(folder / course.PROJECT), "MALR_RESULTS": ""}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env=environment)
    assert printed.decode().startswith(str(folder))
    assert f"- ./{course.PROJECT}" in (folder / "environment.yml").read_text("utf-8")


def test_the_originals_are_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "ROOT", tmp_path)
    with pytest.raises(ValueError, match="overwrite the originals"):
        course.write({}, tmp_path / "notebooks")


def test_the_solutions_are_never_put_in_the_students_folder(tmp_path):
    with pytest.raises(ValueError, match="must lie outside"):
        course.build(tmp_path, tmp_path / "marking")


def test_a_dead_link_is_an_error_but_code_is_no_link():
    assert relink("`rows[0](x)`", ORIGINALS[0], course.place) == "`rows[0](x)`"
    with pytest.raises(ValueError, match="gone.md, which does not exist"):
        relink("[a page](gone.md)", ORIGINALS[0], course.place)
