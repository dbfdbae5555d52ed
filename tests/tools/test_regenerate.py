"""`make reproduce`: the notebooks run on this run's tables, and all is published or nothing."""

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from malr_utils import results
from malr_utils.reproduce.command import CHECKSUMS
from tools import regenerate


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Recomputes Iris's row of a stale Table 1, and runs a notebook of one cell."""
    results.save(results.load("table1").assign(instances=0), "table1", tmp_path / "results")
    results.save(results.load("table2"), "table2", tmp_path / "results")
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path / "results"))
    monkeypatch.setattr(regenerate, "NOTEBOOKS", tmp_path)

    def run(source):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
        nbformat.write(notebook, tmp_path / "one.ipynb")
        regenerate.main(["--only", "table1", "--datasets", "Iris", "--force"])
        return nbformat.read(tmp_path / "one.ipynb", 4).cells[0].outputs[0].text

    return run


def test_a_notebook_sees_the_fresh_tables_and_the_stored_ones(run, tmp_path):
    loads = "print(load('table1').instances.sum(), len(load('table2')))"
    assert run(f"from malr_utils.results import load; {loads}") == "150 10\n"
    assert results.load("table1", tmp_path / "results")["instances"].sum() == 150
    assert [path.name for path in tmp_path.rglob(".*")] == [CHECKSUMS]


def test_a_failed_notebook_leaves_the_results_as_they_were(run, tmp_path):
    with pytest.raises(CellExecutionError):
        run("1 / 0")
    assert results.load("table1", tmp_path / "results")["instances"].sum() == 0
