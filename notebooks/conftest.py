"""Under nbval, prove that each exercise's check passes with its solution and fails without.

The proofs are extra cells for the kernel that nbval has running, so no notebook runs twice.
"""

from collections import defaultdict
from itertools import groupby

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell

from tools.exercises import answered, exercises

PASSES = """
def _passes(answer, check, variables):
    try:
        exec(answer, variables)
    except Exception:
        pass  # a student can still run the check
    try:
        exec(check, variables)
    except Exception:
        return False
    return True
"""


def proofs(exercise):
    """The source of the two cells that try an exercise, by name."""
    answer = "\n".join(cell.source for cell in exercise.work)
    check = "\n".join(cell.source for cell in exercise.checks)
    wrong = [answered(answer, line) for line in ("pass", "return 0.5", "return [1, 2]")]
    return {
        # With the imports, and nothing else that the lesson or another exercise has set.
        "passes on its own": f"assert _passes({answer!r}, {check!r}, dict(_imports))",
        "fails when wrong after right": (
            f"assert not any(_passes(each, {check!r}, dict(globals())) for each in {wrong!r})"
        ),
    }


def with_proofs(file, items):
    def extra(name, source, beside):
        cell = new_code_cell(source)  # it has no execution count, so its output is not compared
        # In the notebook, so that it is skipped along with its neighbour if data is missing.
        file.nb.cells.insert(file.nb.cells.index(beside.cell) + 1, cell)
        return IPyNbCell.from_parent(
            file, name=name, cell_num=beside.cell_num, cell=cell, options=defaultdict(bool)
        )

    try:
        found, last = exercises(file.nb), items[-1]
    except ValueError as error:
        raise pytest.UsageError(f"{file.name}: {error}") from None
    if found:
        items.insert(1, extra("Exercise setup", PASSES + "_imports = dict(globals())", items[0]))
    for exercise in found:
        for name, source in proofs(exercise).items() if exercise.checks else ():
            items.append(extra(f"Exercise {exercise.number} {name}", source, last))
    return items


def is_whole_notebook(file, items):
    return isinstance(items[0], IPyNbCell) and len(items) == sum(
        cell.cell_type == "code" for cell in file.nb.cells
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    extended = []
    for parent, group in groupby(items, lambda item: item.parent):
        group = list(group)
        extended += with_proofs(parent, group) if is_whole_notebook(parent, group) else group
    items[:] = extended
