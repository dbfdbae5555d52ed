"""Make the edits that the notebooks invite, and see that the rest follows.

Each test runs only the stretch of its notebook that the edit can reach, on a small grid.
"""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tools.exercises import exercises
from tools.notebooks import NOTEBOOKS, execute


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run cells in a fresh kernel, and return their computed prose."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers costs more than the work

    def run(cells):
        path = tmp_path / "edited.ipynb"
        nbformat.write(new_notebook(cells=cells), path)
        assert execute(path, path) is None
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        return "\n".join(output.get("data", {}).get("text/markdown", "") for output in outputs)

    return run


def read(number):
    return nbformat.read(next(NOTEBOOKS.glob(f"{number}_*.ipynb")), as_version=4)


def position(cells, text):
    return next(i for i, cell in enumerate(cells) if text in cell.source)


def rewrite(cells, text, source):
    cells[position(cells, text)].source = source


FIRST_CLASS = """
class FirstClass:
    def fit(self, X, Y):
        pass

    def predict(self, X):
        return np.zeros(len(X), int)
"""


@pytest.mark.needs("music")
def test_5b_follows_a_renamed_method_an_added_one_and_other_data(run):
    cells = read("05b").cells
    cells = cells[: position(cells, "## Exercises")]
    methods = 'methods = {"Vote": "MVsoft", "Picky": BetterHalf(), "Lazy": FirstClass()}'
    rewrite(cells, "methods = {", FIRST_CLASS + methods)
    data = "from sklearn.datasets import load_iris\ndatasets = {'Lily': load_iris(return_X_y=True)}"
    rewrite(cells, "datasets = {", data)
    rewrite(cells, "REPEATS, FOLDS =", "P_LABELS, REPEATS, FOLDS = [0.9], 3, 2")
    own_answers = 'given = pd.DataFrame({"item": gold.index, "annotator": "me", "label": gold})'
    rewrite(cells, "given = ", own_answers)
    followed = """
assert set(scores.index.unique("dataset")) == {"Lily"} and len(scores) == 2 * 3
assert set(ours["dataset"]) == {"Lily, one crowd"} and list(answers.annotators) == ["me"]
for row in real.itertuples():
    say(f"table: {row.method} {row.test_acc:.1f}%")"""
    prose = run([*cells, new_code_cell(followed)])
    table = dict(re.findall(r"table: (\w+) (.*)", prose))
    assert len(set(table.values())) == 3 and "Better half" not in prose
    for name in "Picky", "Lazy":
        assert f"**{name}** scores {table[name]} against {table['Vote']} for Vote" in prose
    assert (
        "**Lazy** is clearly ahead of Vote in 0 of these 2 rows, and clearly behind in 2" in prose
    )


def test_5_follows_its_settings(run):
    cells = read("05").cells
    cells = cells[: position(cells, "## Who copes with guessers?")]
    settings = """
P_FLIP, NOISE_SD, P_LABELS = [0.2, 0.4], [0.5, 1, 2, 3, 4, 5], [1, 0.4]
DATASETS, METHODS = ["Wine"], ["Raykar (w/prior)", "MVhard"]
REPEATS, FOLDS, SEED = 2, 3, 7"""
    rewrite(cells, "P_FLIP = [", settings)
    followed = """
assert set(live["method"]) == set(METHODS) and set(live["p_label"]) == {0.4, 1}
assert live_flips["method"].nunique() == 2 + 2 and live_noise["method"].nunique() == 2 + 6"""
    assert "and the package's is 0.000 points" in run([*cells, new_code_cell(followed)])


@pytest.mark.needs("crowd")
@pytest.mark.parametrize("budget", [400, 6400])
def test_13_spends_its_budget_in_every_way(run, budget):
    cells = read("13").cells
    cells = cells[: position(cells, "## Where in doubt or evenly")]
    rewrite(cells, "BUDGET = ", f"BUDGET = {budget}")
    followed = f"""
assert set(bought.values()) == {{{budget}}}
assert (n_more == plan(confidence, first.answers.per_item, BUDGET, first.left)).all()"""
    assert "forecast" in run([*cells, new_code_cell(followed)])


def test_exercises_and_the_lessons_variables_leave_each_other_alone(run):
    notebook = read("04")
    cells = [notebook.cells[1], new_code_cell("t = gamma = truth = given = K = 'mine'")]
    cells += [cell for exercise in exercises(notebook) for cell in exercise.cells]
    assert (
        run([*cells, new_code_cell("say(' '.join({t, gamma, truth, given, K}))")]).strip() == "mine"
    )
