"""Beyond Table 3's one run: every reading of what the paper leaves open, and cross-validation.

The readings make a specification curve. All but the weighting of rows were committed before any
of them was run.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
from sklearn.model_selection import StratifiedKFold

from malr_utils.data.turk import TurkData
from malr_utils.experiments import settings as s
from malr_utils.experiments.methods import by_name, fit_and_score
from malr_utils.experiments.paired import paired_difference
from malr_utils.experiments.parallel import run_tasks
from malr_utils.experiments.penalty import tuned_prior_sd
from malr_utils.experiments.real import as_split, held_out
from malr_utils.experiments.recipes import describe
from malr_utils.experiments.table3 import compare_turk, load_paper_features
from malr_utils.features.recipe import NEGATIONS, PLAIN, Recipe

STOP_LISTS = ("scikit-learn", "NLTK", "SMART", "Ranks NL")
# The recipes beyond the first three get a randomised SVD, which is quicker and is one more reading.
_RANDOMISED = replace(s.RECOVERED, svd_seed=s.SEED)
RECIPES = {
    "recovered": s.RECOVERED,
    "recovered, SVD of train": replace(s.RECOVERED, svd_sees="train"),
    "plain": PLAIN,
    "recovered, randomised SVD": _RANDOMISED,
    "recovered, Porter 2": replace(_RANDOMISED, stemmer="Porter 2"),
    "recovered, tf-idf": replace(_RANDOMISED, weighting="tf-idf"),
} | {
    f"{stop_list}, {'with' if keep else 'without'} negations, SVD of {seen}": Recipe(
        stop_list, keep, svd_sees=seen, svd_seed=s.SEED
    )
    for stop_list in STOP_LISTS
    for keep in ((), NEGATIONS)
    for seen in ("train", "all")
}
AS_IN_TABLE_3 = {"sentiment": "recovered", "music": "marsyas"}
FEATURES = {"sentiment": tuple(RECIPES), "music": ("marsyas",)}
RIVALS = ("MVsoft", "MVhard", "Raykar", "Raykar (w/prior)")
TIES = ("first", "split")
ROWS = ("answer", "item")
SCALING = {"none": False, "standardised": True}
FIXED = f"fixed at {s.TURK.prior_sd:g}"
CHANGES = (
    {  # a choice, and its value before and after
        "standardise": ("scaling", "none", "standardised"),
        "tune σ": ("σ", "fixed", "tuned"),
        "one row an item": ("rows", *ROWS),
        "split ties": ("ties", *TIES),
        'keep "no" and "not"': ("keep", "", " ".join(NEGATIONS)),
        "SVD sees the test set": ("svd_sees", "train", "all"),
        "tf-idf": ("weighting", "counts", "tf-idf"),
        "Porter 2 stemmer": ("stemmer", "Porter", "Porter 2"),
    }
    | {f"{words} stop list": ("stop_list", STOP_LISTS[0], words) for words in STOP_LISTS[1:]}
)

FOLD_REPEATS = 3  # folds overlap, so the intervals hardly narrow with more


def robustness(datasets: Iterable[str] = FEATURES, checkpoints: Path | None = None) -> pd.DataFrame:
    tasks = [(dataset, features) for dataset in datasets for features in FEATURES[dataset]]
    return pd.concat(run_tasks(specifications, tasks, "Specifications", checkpoints))


def specifications(dataset: str, features: str) -> pd.DataFrame:
    """Table 3 on one kind of features, for each scaling, weighting of rows, σ and tie rule."""
    data, tables = load_paper_features(dataset, RECIPES.get(features, PLAIN)), {}
    split = as_split(data)
    for (scaling, standardise), rows in product(SCALING.items(), ROWS):
        X = split.standardised().train if standardise else split.train
        tuned = tuned_prior_sd(X, split.answers, rows)
        prior_sds = {FIXED: s.TURK.prior_sd, f"tuned to {tuned:g}": tuned}
        for (penalty, prior_sd), ties in product(prior_sds.items(), TIES):
            settings = s.Settings(prior_sd, ties=ties, rows=rows, standardise=standardise)
            fits = compare_turk(s.TURK_METHODS, {dataset: data}, settings=settings)
            tables[dataset, name(features, scaling, penalty, ties, rows)] = fits.set_index("method")
    table = pd.concat(tables, names=["dataset", "specification", "method"])
    return table[["train_acc", "test_acc"]].reset_index()


def name(
    features: str,
    scaling: str = "none",
    penalty: str = FIXED,
    ties: str = "first",
    rows: str = "answer",
) -> str:
    """A specification as the table names it. The defaults are Table 3's."""
    text = f"features={features}; scaling={scaling}; σ={penalty}; ties={ties}"
    return text if rows == "answer" else f"{text}; rows={rows}"


def leads(table: pd.DataFrame, method: str = s.AUTHORS, metric: str = "test_acc") -> pd.DataFrame:
    """A row for each data set and specification: `method`'s lead over each rival, in points."""
    accuracy = table.pivot_table(metric, ["dataset", "specification"], "method", sort=False)
    return accuracy[list(RIVALS)].rsub(accuracy[method], axis=0)


def choices(table: pd.DataFrame) -> pd.DataFrame:
    """The same rows as `leads`, with what the specification chose in a column for each choice."""
    rows = {}
    for dataset, specification in table.groupby(["dataset", "specification"], sort=False).groups:
        chosen = {"rows": "answer"} | dict(part.split("=") for part in specification.split("; "))
        chosen["σ"] = chosen["σ"].split()[0]  # "fixed" or "tuned"
        recipe = RECIPES.get(chosen.pop("features"), s.RECOVERED)  # music has none to vary
        rows[dataset, specification] = chosen | describe(recipe) | {"seed": str(recipe.svd_seed)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["dataset", "specification"])


def shifts(table: pd.DataFrame) -> pd.DataFrame:
    """How each change moves `leads`, in each pair of specifications that differ in it alone."""
    made = choices(table).reset_index("dataset")
    lead, tables = leads(table).set_axis(pd.MultiIndex.from_frame(made)), {}
    for change, (choice, before, after) in CHANGES.items():
        old, new = (lead[made[choice].eq(v).to_numpy()].droplevel(choice) for v in (before, after))
        tables[change] = (new - old).dropna().reset_index("dataset")
    return pd.concat(tables, names=["change"]).reset_index("change").reset_index(drop=True)


def cross_validate(
    datasets: Iterable[str] = ("sentiment", "music"), checkpoints: Path | None = None
) -> pd.DataFrame:
    """Each method's accuracy on each held-out fold, with the features that lead Table 3.

    This has more power than Table 3's one split: the training items have gold, so they take turns.
    """
    tables = []
    for dataset in datasets:
        data = load_paper_features(dataset, s.RECOVERED)
        tasks = [(dataset, data, *place) for place in product(range(FOLD_REPEATS), range(s.FOLDS))]
        tables += run_tasks(one_fold, tasks, f"Cross-validation, {dataset}", checkpoints)
    return pd.concat(tables, ignore_index=True)


def one_fold(dataset: str, data: TurkData, repeat: int, fold: int) -> pd.DataFrame:
    """Learn from the answers on nine tenths of the training items, and grade on the rest."""
    splitter = StratifiedKFold(s.FOLDS, shuffle=True, random_state=s.SEED + repeat)
    train, test = list(splitter.split(data.train, data.train_gold))[fold]
    split = held_out(as_split(data), train, test)
    outcomes = fit_and_score(by_name(s.TURK_METHODS), split, s.TURK, {}, dataset)
    place = {"dataset": dataset, "repeat": repeat, "fold": fold}
    return pd.DataFrame(
        place | {"method": method, "test_acc": outcome.scores["test_acc"]}
        for method, outcome in outcomes.items()
    )


def fold_leads(folds: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Each method's lead over its rival, with an interval that allows for the folds' overlap."""
    rows = []
    for (dataset, table), (method, rival) in product(folds.groupby("dataset", sort=False), pairs):
        accuracy = table.pivot(index=["repeat", "fold"], columns="method", values="test_acc")
        lead = paired_difference(accuracy[method], accuracy[rival], n_folds=table["fold"].nunique())
        rows.append({"dataset": dataset, "method": method, "rival": rival, **lead._asdict()})
    return pd.DataFrame(rows)


def fold_means(folds: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean accuracy, and its difference from that of MA-LR (authors' code)."""
    means = folds.groupby(["dataset", "method"], sort=False)["test_acc"].mean()
    differences = fold_leads(folds, [(method, s.AUTHORS) for method in folds["method"].unique()])
    return means.rename("accuracy").reset_index().merge(differences)
