"""Find a notebook's exercises, and take the solutions out of them.

An exercise is a heading such as `### Exercise 4.1: title`, a code cell tagged `solution` whose
answer stands between nbgrader's markers, and as a rule a code cell tagged `check`.
"""

import re
from dataclasses import dataclass, field

from nbformat import NotebookNode

HEADING = re.compile(r"^### Exercise (\w+\.\d+)", re.MULTILINE)
ANSWER = re.compile(r"^( *)### BEGIN SOLUTION *\n.*?^ *### END SOLUTION *$", re.MULTILINE | re.S)
MARKER = re.compile(r"(BEGIN|END)\s+SOLUTION", re.IGNORECASE)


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


def exercises(notebook: NotebookNode) -> list[Exercise]:
    """The exercises. A slip that could show a solution to the students is an error."""
    found: list[Exercise] = []
    for cell in notebook.cells:
        first_line = cell.source.partition("\n")[0]
        is_solution = tagged(cell, "solution")
        if is_solution and not (cell.cell_type == "code" and ANSWER.search(cell.source)):
            raise ValueError(f"A solution needs a code cell and both markers: {first_line}")
        if MARKER.search(without_answers(cell.source) if is_solution else cell.source):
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


def without_answers(source: str) -> str:
    """The cell as a student gets it."""
    return ANSWER.sub(r"\1...  # Your answer here", source)
