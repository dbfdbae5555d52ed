import re

import nbformat

from tools.notebooks import NOTEBOOKS


def test_the_folded_solutions_run_after_the_notebook(monkeypatch):
    monkeypatch.setattr("malr_utils.notebook.setup", lambda: None)  # it needs a kernel
    cells = nbformat.read(NOTEBOOKS / "04_the_model.ipynb", as_version=4).cells
    namespace = {}
    for cell in cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    solutions = re.findall(r"<details>.*?```python\n(.*?)```", prose, re.DOTALL)
    assert len(solutions) == prose.count("<details>") == 5
    for solution in solutions:
        assert "assert" in solution
        exec(solution, dict(namespace))
