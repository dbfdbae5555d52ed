"""Find a notebook's exercises, and describe them to nbgrader, which takes the solutions out.

An exercise is a heading such as `### Exercise 4.1: title`, a code cell tagged `solution` whose
answer stands between nbgrader's markers, and as a rule a code cell tagged `check`. Prose tagged
`explanation` is part of the solution.
"""

import re
from copy import deepcopy
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions, LockCells

HEADING = re.compile(r"^### Exercise (\w+\.\d+)", re.MULTILINE)
MARKER = re.compile(r"(?:BEGIN|END)\s+SOLUTION", re.IGNORECASE)
ANSWER = re.compile(r"### BEGIN SOLUTION.*?### END SOLUTION", re.DOTALL)
PAIR = ["BEGIN SOLUTION", "END SOLUTION"]
POINTS = 1  # for each check


@dataclass
class Exercise:
    """An exercise's number, and its code cells in order."""

    number: str
    cells: list[NotebookNode] = field(default_factory=list)

    @property
    def checks(self) -> list[NotebookNode]:
        return [cell for cell in self.cells if tagged(cell, "check")]

    @property
    def work(self) -> list[NotebookNode]:
        return [cell for cell in self.cells if not tagged(cell, "check")]


def tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def answered(solution: str, line: str) -> str:
    """A solution's source, with this line in place of the answer."""
    return ANSWER.sub(line, solution)


def exercises(notebook: NotebookNode) -> list[Exercise]:
    """The exercises. A slip that could show a solution to the students is an error."""
    found: list[Exercise] = []
    for cell in notebook.cells:
        first_line = cell.source.partition("\n")[0]
        is_solution, markers = tagged(cell, "solution"), MARKER.findall(cell.source)
        if is_solution and not (cell.cell_type == "code" and len(markers) > 1):
            raise ValueError(f"A solution needs a code cell and both markers: {first_line}")
        if markers and not (is_solution and markers == PAIR * (len(markers) // 2)):
            raise ValueError(f"A marker is unpaired, or its cell is not tagged: {first_line}")
        if cell.cell_type == "markdown" and (heading := HEADING.search(cell.source)):
            found.append(Exercise(heading[1]))
        elif cell.cell_type == "code" and found:
            found[-1].cells.append(cell)
        elif is_solution or tagged(cell, "check"):
            raise ValueError(f"This cell is under no `### Exercise` heading: {first_line}")
    for exercise in found:
        if not any(tagged(cell, "solution") for cell in exercise.cells):
            raise ValueError(f"Exercise {exercise.number} has no cell tagged `solution`.")
    return found


def for_nbgrader(notebook: NotebookNode) -> NotebookNode:
    """A copy with nbgrader's metadata. All code but the answers is put back before it is marked."""
    notebook = deepcopy(notebook)
    if not exercises(notebook):
        return notebook
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "explanation")]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            is_solution, is_check = tagged(cell, "solution"), tagged(cell, "check")
            cell.metadata.nbgrader = {
                "schema_version": 3,
                "grade_id": cell.id,
                "solution": is_solution,
                "grade": is_check,
                "locked": not is_solution,
                **({"points": POINTS} if is_check else {}),
            }
    return notebook


def for_students(notebook: NotebookNode) -> NotebookNode:
    """A copy with blanks for answers. Unlike nbgrader's own, it keeps the lesson's outputs."""
    notebook = for_nbgrader(notebook)
    for exercise in exercises(notebook):
        for cell in exercise.cells:
            cell.outputs, cell.execution_count = [], None
    for step in LockCells(lock_readonly_cells=False), ClearSolutions():
        step.preprocess(notebook, {})
    return notebook
