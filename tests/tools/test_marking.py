"""The round trip of docs/lecturers.md, with nbgrader's own commands."""

import os
import re
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from tools import course
from tools.exercises import exercises
from tools.links import ROOT

ASSIGNMENT = "06_turk_workers"  # the quickest notebook to run
# The `nbgrader` program, several times in one process: starting it takes longer than a command.
NBGRADER = """
from nbgrader.apps import NbGraderApp
from traitlets.config import Application
for arguments in {}:
    NbGraderApp.launch_instance(arguments)
    type(Application.instance()).clear_instance()
    NbGraderApp.clear_instance()
"""
WARNS_IN_THE_CHECK = """
import warnings
import malr_utils.notebook
expect = lambda *given: warnings.warn("harmless") or malr_utils.notebook.expect(*given)"""


def solved(copy, source):
    answers = {cell.id: cell.source for exercise in exercises(source) for cell in exercise.work}
    for cell in copy.cells:
        if cell.id in answers:
            cell.source = answers[cell.id] + WARNS_IN_THE_CHECK
        cell.source = cell.source.replace("setup()", "1 / 0; setup()")  # which is restored


def with_checks_undone(copy, source):
    edited, deleted = (exercise.checks[0].id for exercise in exercises(source))
    copy.cells = [cell for cell in copy.cells if cell.id != deleted]
    next(cell for cell in copy.cells if cell.id == edited).source = "assert True"


STUDENTS = {"solved": solved, "blank": lambda *_: None, "edited": with_checks_undone}


@pytest.fixture(scope="module")
def marking(tmp_path_factory):
    marking, handed_out = tmp_path_factory.mktemp("marking"), course.students_files()
    course.write(course.marking_files(), marking)
    original = ROOT / "notebooks" / f"{ASSIGNMENT}.ipynb"
    for student, work_on in STUDENTS.items():
        copy = nbformat.reads(handed_out[course.place(original)].decode(), as_version=4)
        work_on(copy, nbformat.read(original, as_version=4))
        (folder := marking / "submitted" / student / ASSIGNMENT).mkdir(parents=True)
        nbformat.write(copy, folder / original.name)
    page = (ROOT / "docs/lecturers.md").read_text("utf-8").replace("04_the_model", ASSIGNMENT)
    commands = [line.split()[1:] for line in re.findall(r"^nbgrader .*", page, re.MULTILINE)]
    # As in an activated environment: nbgrader looks for its `alembic` program on the PATH.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    program = NBGRADER.format(commands)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PATH": path}
    subprocess.run([sys.executable, "-c", program], cwd=marking, env=environment, check=True)
    return marking


def test_solutions_get_full_marks_and_blanks_or_edited_checks_get_none(marking):
    grades = pd.read_csv(marking / "grades.csv", index_col="student_id")
    assert grades["score"].to_dict() == {"solved": 2, "blank": 0, "edited": 0}
    assert set(grades["max_score"]) == {2}


def test_the_feedback_gives_the_mark(marking):
    for student, mark in ("solved", "2.0 / 2.0"), ("blank", "0.0 / 2.0"):
        page = marking / "feedback" / student / ASSIGNMENT / f"{ASSIGNMENT}.html"
        assert f"(Score: {mark})" in page.read_text("utf-8")


def test_every_assignment_is_valid_and_worth_a_point_for_each_check(marking):
    assignments = list(marking.glob("source/*/*.ipynb"))
    assert len(assignments) >= 10
    for path in assignments:
        notebook = nbformat.read(path, as_version=4)
        MetadataValidator().validate_nb(notebook)
        metadata = [cell.metadata.get("nbgrader", {}) for cell in notebook.cells]
        n_checks = sum(len(exercise.checks) for exercise in exercises(notebook))
        assert sum(each.get("points", 0) for each in metadata) == n_checks
