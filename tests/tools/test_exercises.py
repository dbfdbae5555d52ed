import os
import shutil
import subprocess
import sys
from textwrap import indent

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from malr_utils.notebook import expect
from tools.exercises import exercises, for_students, tagged
from tools.notebooks import NOTEBOOKS


def cell(source, *tags):
    return new_code_cell(source, metadata={"tags": list(tags)})


def solution(answer):
    return cell(f"### BEGIN SOLUTION\n{answer}\n### END SOLUTION", "solution")


def heading(number):
    return new_markdown_cell(f"### Exercise 1.{number}: a task")


def test_the_course_has_twenty_checked_exercises_numbered_by_notebook():
    checked = 0
    for path in NOTEBOOKS.glob("*.ipynb"):
        found = exercises(nbformat.read(path, as_version=4))
        prefix = path.name.partition("_")[0].lstrip("0")
        assert [e.number for e in found] == [f"{prefix}.{n + 1}" for n in range(len(found))]
        checked += sum(bool(exercise.checks) for exercise in found)
    assert checked >= 20


def test_every_answer_goes_and_the_scaffold_stays():
    answer = "    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\n"
    blank = "    # YOUR CODE HERE\n    raise NotImplementedError()\n"
    template = "def f():\n{0}def g():\n{0}f()"
    notebook = new_notebook(cells=[heading(1), cell(template.format(answer), "solution")])
    assert for_students(notebook).cells[1].source == template.format(blank)


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        ([heading(1), cell("a = 1", "solution")], "both markers"),
        ([heading(1), cell("### BEGIN SOLUTION\na = 1", "solution")], "both markers"),
        ([heading(1), cell(solution("a = 1").source)], "not tagged"),
        ([heading(1), new_markdown_cell(solution("Because.").source)], "not tagged"),
        ([heading(1), solution("a = 1\n### END SOLUTION\n# begin solution\nb = 2")], "unpaired"),
        ([solution("a = 1")], "under no"),
        ([heading(1), cell("a = 1")], "no cell tagged"),
    ],
)
def test_a_slip_that_could_leak_a_solution_is_refused(cells, complaint):
    with pytest.raises(ValueError, match=complaint):
        exercises(new_notebook(cells=cells))


def test_nbval_finds_the_checks_that_prove_nothing(tmp_path):
    cells = [cell("import math"), cell("given = 1")]
    pairs = [
        ("return math.floor(2.5)", "assert f() == 2"),  # sound
        ("return 2", "assert f"),  # any answer passes
        ("return given + 1", "assert f() == 2"),  # leans on the lesson's variables
    ]
    for number, (answer, check) in enumerate(pairs, 1):
        function = "def f():\n" + indent(solution(answer).source, "    ")
        cells += [heading(number), cell(function, "solution"), cell(check, "check")]
    nbformat.write(new_notebook(cells=cells), tmp_path / "1.ipynb")
    shutil.copy(NOTEBOOKS / "conftest.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rf", "--tb=no"]
    environment = os.environ | {"PYTHONPATH": str(NOTEBOOKS.parent), "PY_COLORS": "0"}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    failed = [line for line in run.stdout.splitlines() if line.startswith("FAILED")]
    assert [line.partition("::")[2].partition(" - ")[0] for line in failed] == [
        "Exercise 1.2 fails when wrong after right",
        "Exercise 1.3 passes on its own",
    ], run.stdout


def test_a_check_takes_any_fair_form_and_says_how_near_is_near_enough():
    for answer in [0.33, 1], (0.3333, True), pd.Series([1 / 3, 1], ["a", "b"]):
        expect(answer, [1 / 3, 1], "Hint.")
    wrong = {"nothing": None, "shape": 1 / 3, "Hint.*0.006": [0.3, 1], "nan": [float("nan"), 1]}
    for complaint, answer in wrong.items():
        with pytest.raises(AssertionError, match=complaint):
            expect(answer, [1 / 3, 1], "Hint.")


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_checks_of_the_prose_are_folded_in_jupyterlab_too_and_explanations_are_withheld(path):
    notebook = nbformat.read(path, as_version=4)
    for each in notebook.cells:
        is_folded = each.metadata.get("jupyter", {}).get("source_hidden", False)
        assert is_folded == tagged(each, "hide-input")
        assert is_folded or tagged(each, "check") or "\nassert " not in f"\n{each.source}"
    assert not any(tagged(each, "explanation") for each in for_students(notebook).cells)
