import json
import os
import re
import subprocess
import sys

import nbformat
import pytest

from tools import course
from tools.exercises import ANSWER, exercises
from tools.links import ROOT, relink

ORIGINALS = sorted(ROOT.glob("notebooks/*.ipynb"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    course.build(folder)
    return folder


@pytest.mark.parametrize("path", ORIGINALS, ids=lambda path: path.stem)
def test_a_copy_has_the_lesson_and_no_solution(folder, path):
    original, copy = (nbformat.read(file, as_version=4) for file in (path, folder / path.name))
    nbformat.validate(copy)
    assert "SOLUTION" not in json.dumps(copy)
    in_exercises = {cell.id for exercise in exercises(original) for cell in exercise.cells}
    for before, after in zip(original.cells, copy.cells, strict=True):
        if before.id in in_exercises:
            assert not after.outputs and set(after.metadata) == {"tags"}
            assert not any(answer[0] in after.source for answer in ANSWER.finditer(before.source))
            compile(after.source, path.name, "exec")
        elif before.cell_type == "code":
            assert after.source == before.source and len(after.outputs) == len(before.outputs)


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
        course.build(tmp_path / "notebooks")


def test_a_dead_link_is_an_error_but_code_is_no_link():
    assert relink("`rows[0](x)`", ORIGINALS[0], course.place) == "`rows[0](x)`"
    with pytest.raises(ValueError, match="gone.md, which does not exist"):
        relink("[a page](gone.md)", ORIGINALS[0], course.place)
