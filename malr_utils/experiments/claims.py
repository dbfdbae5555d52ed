"""The paper's claims as comparisons with intervals, and one rule that turns them into verdicts.

Each claim has a table with one row per comparison, which `supports` it, `contradicts` it, or does
neither and is open. The paper argues from both train and test accuracy, so both are compared.
"""

from collections.abc import Sequence
from itertools import pairwise, permutations, product

import numpy as np
import pandas as pd
from scipy import stats

from malr_utils import results
from malr_utils.experiments import robustness
from malr_utils.experiments import settings as s
from malr_utils.experiments.paired import holm, item_difference, mean_interval
from malr_utils.experiments.sensitivity import RIVALS

HOLDS_FROM, FAILS_UP_TO = 0.75, 0.25  # shares of a claim's comparisons that support it
MARGIN = 1.0  # "no worse" allows this many points
ALPHA, POWER = 0.05, 0.8  # a gap is "detectable" if McNemar's test would find it this often
LITTLE, MUCH = (0.1, 0.2), (0.7, 1.0)  # p(label)
VOTING = ("MVsoft", "MVhard")
METRICS = ["train_acc", "test_acc"]
CONDITION = ["simulator", "dataset", "p_label"]

CLAIMS = {  # each with its section. Notebook 8 quotes the paper's own words.
    "1. Annotator-aware methods beat majority vote under most simulated conditions": "5.1",
    "2. Accuracy falls, or stays roughly the same, as p(label) falls": "5.1",
    "3. MA-LR overfits less than Raykar: it loses less as answers get scarce": "5.1",
    "4. MA-LR can equal or beat Raykar even when answers are plentiful": "5.1",
    "5. The omitted panels look like the shown ones": "5.1",
    "6. On the Turk data, both annotator-aware methods are clearly better than voting": "5.2",
    "7. Raykar without a prior falls to chance through overfitting": "5.2",
    "8. MA-LR beats Raykar with a prior on the Turk data": "5.2",
    "9a. Latent-truth models are intractable for chains of tags, such as named entities": "3",
    "9b. They are intractable for structured outputs in general": "3",
    "10. Higher train accuracy usually brings higher test accuracy and lower RMSE": "5.1",
}
INPUTS = (  # the stored tables that the verdicts rest on
    *("simulation_repeats", "supplement_repeats", "sensitivity_turk", "table3"),
    *("tractability", "table3_wins", "cross_validation_folds"),
)


def verdict(comparisons: pd.DataFrame) -> str:
    """Where the paper qualifies a claim, a column names the groups that its word applies to.

    "Most" takes more than half of each group in `most_of`; "can" takes one whole group in `can_in`.
    """
    supports = comparisons["supports"]
    if supports.empty:
        return "unproven"
    if "most_of" in comparisons:
        holds = supports.groupby(comparisons["most_of"]).mean().min() > 0.5
    elif "can_in" in comparisons:
        holds = supports.groupby(comparisons["can_in"]).all().any()
    else:
        holds = supports.mean() >= HOLDS_FROM
    if holds:
        return "holds"
    if supports.mean() > FAILS_UP_TO:
        return "partly"
    could_still_hold = 1 - comparisons.get("contradicts", ~supports).mean() >= HOLDS_FROM
    return "unproven" if could_still_hold else "does not hold"


def judged(table: pd.DataFrame, margin: float = 0) -> pd.DataFrame:
    """Support is an interval above -`margin`. Failing that, one below zero is a loss."""
    supports = table["low"] > -margin
    return table.assign(supports=supports, contradicts=~supports & (table["high"] < 0))


def interval(differences: pd.Series) -> pd.DataFrame:
    """The mean over repeats with its 95% t interval, for each value of the other index levels."""
    levels = [name for name in differences.index.names if name != "repeat"]
    table = mean_interval(differences.groupby(levels))
    return table.rename(columns={"mean": "difference"}).reset_index()


def paired(repeats: pd.DataFrame, pairs: list[tuple[str, str]], metrics: list[str]) -> pd.Series:
    """A method's value less a rival's, in each repeat of each condition."""
    long = repeats.melt([*CONDITION, "repeat", "method"], metrics, var_name="metric")
    value = long.pivot(index=[*CONDITION, "metric", "repeat"], columns="method", values="value")
    return pd.concat({(a, b): value[a] - value[b] for a, b in pairs}, names=["method", "rival"])


def leads(repeats: pd.DataFrame, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """A method's lead over a rival in accuracy, paired by repeat, in each condition."""
    return interval(paired(repeats, pairs, METRICS))


def aware_beats_voting(repeats: pd.DataFrame, malr: str = s.AUTHORS) -> pd.DataFrame:
    table = judged(leads(repeats, list(product(["Raykar", malr], VOTING))))
    return table.assign(most_of=table["method"])  # "both methods ... under most conditions"


def fewer_answers_never_help(repeats: pd.DataFrame, malr: str = s.AUTHORS) -> pd.DataFrame:
    """What each step up in p(label) adds to the train and the test accuracy."""
    keys = ["simulator", "dataset", "method", "repeat"]
    long = repeats[repeats["method"].isin([*VOTING, "Raykar", malr])].melt(
        [*keys, "p_label"], METRICS, var_name="metric"
    )
    accuracy = long.pivot(index=[*keys, "metric"], columns="p_label", values="value")
    steps = {high: accuracy[high] - accuracy[low] for low, high in pairwise(accuracy.columns)}
    return judged(interval(pd.concat(steps, names=["p_label"])), MARGIN)


def loses_less_with_few_answers(repeats: pd.DataFrame, malr: str = s.AUTHORS) -> pd.DataFrame:
    """How much MA-LR's lead over Raykar grows from many answers to few."""
    lead = paired(repeats, [(malr, "Raykar")], METRICS).unstack("p_label")
    few, many = (lead.reindex(columns=ends).mean(axis=1) for ends in (LITTLE, MUCH))
    return judged(interval(few - many)).assign(p_label="few minus many")


def level_with_many_answers(repeats: pd.DataFrame, malr: str = s.AUTHORS) -> pd.DataFrame:
    table = judged(leads(repeats[repeats["p_label"].isin(MUCH)], [(malr, "Raykar")]), MARGIN)
    return table.assign(can_in=table["dataset"] + ", " + table["simulator"])


def train_accuracy_carries_over(repeats: pd.DataFrame, malr: str = s.AUTHORS) -> pd.DataFrame:
    """Where a method leads another in train accuracy: its gain in test accuracy and in RMSE."""
    pairs = list(permutations([*VOTING, "Raykar", malr], 2))
    ahead = interval(paired(repeats, pairs, ["train_acc"])).query("low > 0")
    signed = repeats.assign(rmse=-repeats["rmse"])  # a lower error is a gain
    gains = interval(paired(signed, pairs, ["test_acc", "rmse"]))
    table = judged(gains.merge(ahead[["method", "rival", *CONDITION]]))
    return table.assign(most_of=table["metric"])  # "usually"


def omitted_look_alike(
    repeats: pd.DataFrame, omitted: pd.DataFrame, malr: str = s.AUTHORS
) -> pd.DataFrame:
    """Is a method ahead, level or behind, as in the mean of that simulator's shown panels?"""
    pairs = [(malr, "MVsoft"), ("Raykar", "MVsoft"), (malr, "Raykar")]
    shown = repeats.groupby(["simulator", "p_label", "method", "repeat"])[METRICS].mean()
    tables = leads(omitted, pairs), leads(shown.reset_index().assign(dataset="shown"), pairs)
    for table in tables:
        table["outcome"] = np.select(
            [table["low"] > 0, table["high"] < 0], ["ahead", "behind"], "level"
        )
    keys = ["simulator", "p_label", "metric", "method", "rival"]
    table = tables[0].merge(tables[1][[*keys, "outcome"]], on=keys, suffixes=("", "_shown"))
    same = table["outcome"] == table["outcome_shown"]
    decided = (table[["outcome", "outcome_shown"]] != "level").all(axis=1)
    return table.assign(supports=same, contradicts=decided & ~same)


def mcnemar(turk: pd.DataFrame, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """McNemar's exact test over the items, and the smallest lead that it could detect."""
    rows = []
    for key, table in turk.groupby(["dataset", "metric"], sort=False):
        for method, rival in pairs:
            counts = table.set_index("method").loc[method]
            wins, losses, n = counts[[f"wins over {rival}", f"losses to {rival}", "n_items"]]
            # The lead's standard error is √(wins + losses) items; an exact test needs one more.
            items = stats.norm.ppf([1 - ALPHA / 2, POWER]).sum() * np.sqrt(wins + losses) + 1
            rows.append((*key, method, rival, *item_difference(wins, losses, n), 100 * items / n))
    columns = ["dataset", "metric", "method", "rival", "difference", "low", "high", "p_value"]
    table = pd.DataFrame(rows, columns=[*columns, "detectable"])
    significant = table["difference"].where(table["p_value"] < ALPHA, 0)
    return table.assign(supports=significant > 0, contradicts=significant < 0)


def with_cross_validation(on_items: pd.DataFrame, folds: pd.DataFrame) -> pd.DataFrame:
    """Comparisons on Table 3's items, and the same pairs again on held-out folds."""
    pairs = dict.fromkeys(zip(on_items["method"], on_items["rival"], strict=True))
    on_folds = judged(robustness.fold_leads(folds, pairs)).assign(metric="test_acc")
    tables = on_items.assign(split="Table 3"), on_folds.assign(split="cross-validation")
    return pd.concat(tables, ignore_index=True)


def raykar_falls_to_chance(table3: pd.DataFrame) -> pd.DataFrame:
    """Plain Raykar's accuracy above 1/K, with an exact binomial interval."""
    rows = []
    plain = table3.query("method == 'Raykar' and features in @s.HEADLINE_FEATURES")
    for (_, row), part in product(plain.iterrows(), ["train", "test"]):
        accuracy, n = row[f"{part}_acc"], row[f"n_{part}"]
        bounds = 100 * np.array(stats.binomtest(round(accuracy * n / 100), n).proportion_ci())
        chance = 100 / len(s.CLASS_ORDER[row["dataset"]])
        rows.append((row["dataset"], f"{part}_acc", accuracy - chance, *(bounds - chance)))
    table = pd.DataFrame(rows, columns=["dataset", "metric", "difference", "low", "high"])
    return table.assign(supports=table["low"] <= 0, contradicts=table["low"] > 0)


def comparisons(tables: dict[str, pd.DataFrame], malr: str = s.AUTHORS) -> dict[str, pd.DataFrame]:
    """The comparisons behind each claim, by its number."""
    shown, omitted, _, table3, chain, turk, folds = (tables[name] for name in INPUTS)
    over_voting = list(product(["Raykar (w/prior)", malr], VOTING))
    return {
        "1": aware_beats_voting(shown, malr),
        "2": fewer_answers_never_help(shown, malr),
        "3": loses_less_with_few_answers(shown, malr),
        "4": level_with_many_answers(shown, malr),
        "5": omitted_look_alike(shown, omitted, malr),
        "6": with_cross_validation(mcnemar(turk, over_voting), folds),
        "7": raykar_falls_to_chance(table3),
        "8": with_cross_validation(mcnemar(turk, [(malr, "Raykar (w/prior)")]), folds),
        # Intractable would mean that no cheap computation gives the exact sum over all sequences.
        "9a": chain.assign(supports=~chain["exact"], contradicts=chain["exact"]),
        "9b": pd.DataFrame(columns=["supports", "contradicts"], dtype=bool),  # we tried only chains
        "10": train_accuracy_carries_over(shown, malr),
    }


def claims_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Verdicts for the authors' code; as printed; on test accuracy; ignoring "most" and "can"."""
    as_coded = comparisons(tables, s.AUTHORS).values()
    as_printed = comparisons(tables, s.PRINTED).values()
    on_test = (t.query("metric == 'test_acc'") if "metric" in t else t for t in as_coded)
    columns = {
        "claim": CLAIMS,
        "verdict": map(verdict, as_coded),
        "evidence": map(evidence, as_coded),
        "verdict_as_printed": map(verdict, as_printed),
        "verdict_test_only": map(verdict, on_test),
        "verdict_strict": (verdict(t[["supports", "contradicts"]]) for t in as_coded),
        "section": (f"Section {section}" for section in CLAIMS.values()),
    }
    return pd.DataFrame({name: list(values) for name, values in columns.items()})


def evidence(table: pd.DataFrame) -> str:
    """One claim's comparisons in a sentence or two."""
    if table.empty:
        return "We made no comparison that bears on it."
    if "n_sequences" in table:
        row = table.iloc[0]
        power = str(row.length).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
        return (
            f"Forward–backward {'misses' if row.supports else 'equals'} the sum over all sequences "
            f"in {row.n_cases} small cases. For {row.length} tokens and {row.n_tags} tags it takes "
            f"{row.forward_backward_terms:,} terms in place of {row.n_tags}{power}."
        )
    against = table["contradicts"]
    n, wins, losses = len(table), table["supports"].sum(), against.sum()
    text = (
        f"Of {n} comparisons, {wins} support it, {losses} significantly contradict it "
        f"and {n - wins - losses} are open."
    )
    if losses:
        text += f" Those against it come from {', '.join(sorted({*table['dataset'][against]}))}."
    if "can_in" in table:
        whole = table.groupby("can_in")["supports"].all()
        text += f" All support it on {whole.sum()} of the {len(whole)} data sets."
    if "detectable" in table:
        gaps = table.query("metric == 'test_acc'").groupby("dataset")["detectable"].mean()
        listed = " and ".join(f"{gap:.1f} points on {name}" for name, gap in gaps.items())
        text += f" The test sets could detect a gap of about {listed} ({POWER:.0%} power)."
    return text


def ranking(table3: pd.DataFrame, features: Sequence[str] = s.HEADLINE_FEATURES) -> pd.DataFrame:
    """For each column of Table 3: the best method there and here, and how far MA-LR is from it."""
    table = table3.query("features in @features and method != @s.PRINTED")
    rows = {}
    for dataset, block in table.replace(s.AUTHORS, "MA-LR").groupby("dataset", sort=False):
        for part in "train", "test":
            ours, paper = (block.set_index("method")[f"{x}{part}_acc"] for x in ("", "paper_"))
            rows[f"{dataset}, {part}"] = paper.idxmax(), ours.idxmax(), ours.max() - ours["MA-LR"]
    columns = ["best in the paper", "best here", "MA-LR is behind it by (points)"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def held_out_leads(malr: str = s.AUTHORS) -> pd.DataFrame:
    """MA-LR's lead over each rival on unseen items: the test sets, and the held-out folds."""
    pairs = [(malr, rival) for rival in RIVALS]
    on_items = mcnemar(results.load("table3_wins"), pairs)
    table = with_cross_validation(on_items, results.load("cross_validation_folds"))
    table = table.query("metric == 'test_acc'")
    return table.assign(p_holm=holm(table["p_value"]))
