"""The table of verdicts: each claim of the paper, judged by the rule in `claims`."""

from importlib import import_module

import pandas as pd

from malr_utils import results
from malr_utils.experiments import claims
from malr_utils.experiments import settings as s

CLAIMS = {  # each with its section. Notebook 8 quotes the paper's own words.
    "Annotator-aware methods beat majority vote under most simulated conditions": "5.1",
    "Accuracy falls, or stays roughly the same, as p(label) falls": "5.1",
    "MA-LR overfits less than Raykar: it loses less as answers get scarce": "5.1",
    "MA-LR can equal or beat Raykar even when answers are plentiful": "5.1",
    "The omitted panels look like the shown ones": "5.1",
    "On the Turk data, both annotator-aware methods are clearly better than voting": "5.2",
    "Raykar without a prior falls to chance through overfitting": "5.2",
    "MA-LR beats Raykar with a prior on the Turk data": "5.2",
    "Latent-truth models are intractable for sequences such as named entities": "3",
    "Higher train accuracy usually brings higher test accuracy and lower RMSE": "5.1",
}
INPUTS = ("simulation_repeats", "supplement_repeats", "sensitivity_turk", "table3")
CHAIN = "tractability"  # the table behind claim 9, which a caller may leave out


def comparisons(tables: dict[str, pd.DataFrame], malr: str = s.AUTHORS) -> list[pd.DataFrame]:
    """The comparisons behind each claim, from the stored tables named in `INPUTS`."""
    shown, omitted, turk, table3 = (tables[name] for name in INPUTS)
    chain = tables[CHAIN] if CHAIN in tables else _chain()
    return [
        claims.aware_beats_voting(shown, malr),
        claims.fewer_answers_never_help(shown, malr),
        claims.loses_less_with_few_answers(shown, malr),
        claims.level_with_many_answers(shown, malr),
        claims.omitted_look_alike(shown, omitted, malr),
        claims.aware_beats_voting_on_turk(turk, malr),
        claims.raykar_falls_to_chance(table3),
        claims.beats_raykar_on_turk(turk, malr),
        # Intractable would mean that no cheap computation gives the exact sum over all sequences.
        chain.assign(supports=~chain["exact"], contradicts=chain["exact"]),
        claims.train_accuracy_carries_over(shown, malr),
    ]


def _chain() -> pd.DataFrame:
    if (results.results_dir() / f"{CHAIN}.csv").is_file():
        return results.load(CHAIN)
    # Results stored by the first release lack the table. `moved` forwards this path.
    return pd.DataFrame([import_module("malr_utils.experiments.sequences").tractability()])


def claims_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Verdicts for the authors' code; as printed; on test accuracy; ignoring "most" and "can"."""
    as_coded, as_printed = comparisons(tables, s.AUTHORS), comparisons(tables, s.PRINTED)
    on_test = (t.query("metric == 'test_acc'") if "metric" in t else t for t in as_coded)
    columns = {
        "claim": [f"{number}. {claim}" for number, claim in enumerate(CLAIMS, start=1)],
        "verdict": map(claims.verdict, as_coded),
        "evidence": map(evidence, as_coded),
        "verdict_as_printed": map(claims.verdict, as_printed),
        "verdict_test_only": map(claims.verdict, on_test),
        "verdict_strict": (claims.verdict(t[["supports", "contradicts"]]) for t in as_coded),
        "section": (f"Section {section}" for section in CLAIMS.values()),
    }
    return pd.DataFrame({name: list(values) for name, values in columns.items()})


def evidence(table: pd.DataFrame) -> str:
    """One claim's comparisons in a sentence or two."""
    if "n_sequences" in table:
        row = table.iloc[0]
        return (
            f"Forward–backward {'misses' if row.supports else 'equals'} the sum over all sequences "
            f"in {row.n_cases} small cases. For {row.length} tokens and {row.n_tags} tags it takes "
            f"{row.forward_backward_terms:,} terms in place of {row.n_tags}^{row.length}. "
            'This covers chains; the paper says "in general".'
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
        text += f" The test sets could detect a gap of about {listed} ({claims.POWER:.0%} power)."
    return text


def ranking(table3: pd.DataFrame) -> pd.DataFrame:
    """For each column of Table 3: the best method there and here, and how far MA-LR is from it."""
    table = table3.query("features in ['lsa', 'marsyas'] and method != @s.PRINTED")
    rows = {}
    for dataset, block in table.replace(s.AUTHORS, "MA-LR").groupby("dataset", sort=False):
        for part in "train", "test":
            ours, paper = (block.set_index("method")[f"{x}{part}_acc"] for x in ("", "paper_"))
            rows[f"{dataset}, {part}"] = paper.idxmax(), ours.idxmax(), ours.max() - ours["MA-LR"]
    columns = ["best in the paper", "best here", "MA-LR is behind it by (points)"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)
