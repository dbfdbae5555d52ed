"""The table of verdicts: each claim of the paper, judged by the rule in `claims`."""

import pandas as pd

from malr_utils.experiments import claims
from malr_utils.experiments import settings as s

CLAIMS = (
    "Annotator-aware methods beat majority vote under most simulated conditions",
    "Accuracy falls, or stays roughly the same, as p(label) falls",
    "MA-LR overfits less than Raykar when annotators label little",
    "MA-LR equals or beats Raykar when they label much",
    "The omitted panels look like the shown ones",
    "On the Turk data, both annotator-aware methods are clearly better than voting",
    "Raykar without a prior falls to chance through overfitting",
    "MA-LR beats Raykar with a prior on the Turk data",
    "Latent-truth models are intractable for sequences such as named entities",
)
INPUTS = ("simulation_repeats", "supplement_repeats", "sensitivity_turk", "table3", "tractability")


def comparisons(tables: dict[str, pd.DataFrame], malr: str = s.AUTHORS) -> list[pd.DataFrame]:
    """The comparisons behind each claim, from the stored tables named in `INPUTS`."""
    shown, omitted, turk, table3, chain = (tables[name] for name in INPUTS)
    # Intractable would mean that no cheap computation gives the exact sum over all sequences.
    return [
        claims.aware_beats_voting(shown, malr),
        claims.fewer_answers_never_help(shown, malr),
        claims.ahead_with_few_answers(shown, malr),
        claims.level_with_many_answers(shown, malr),
        claims.omitted_look_alike(shown, omitted, malr),
        claims.aware_beats_voting_on_turk(turk, malr),
        claims.raykar_falls_to_chance(table3),
        claims.beats_raykar_on_turk(turk, malr),
        chain.assign(supports=~chain["exact"]),
    ]


def claims_table(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Verdicts for the authors' code, for MA-LR as printed, and on test accuracy alone."""
    as_coded, as_printed = comparisons(tables, s.AUTHORS), comparisons(tables, s.PRINTED)
    columns = {
        "claim": [f"{number}. {claim}" for number, claim in enumerate(CLAIMS, start=1)],
        "verdict": map(claims.verdict, as_coded),
        "evidence": map(evidence, as_coded),
        "verdict_as_printed": map(claims.verdict, as_printed),
        "verdict_test_only": (
            claims.verdict(table.query("metric == 'test_acc'") if "metric" in table else table)
            for table in as_coded
        ),
    }
    return pd.DataFrame({name: list(values) for name, values in columns.items()})


def evidence(table: pd.DataFrame) -> str:
    """One claim's comparisons in a sentence."""
    if "n_sequences" in table:
        row = table.iloc[0]
        return (
            f"Forward–backward {'misses' if row.supports else 'equals'} the sum over all sequences "
            f"in {row.n_cases} small cases. For {row.length} tokens and {row.n_tags} tags it takes "
            f"{row.forward_backward_terms:,} terms in place of {row.n_tags}^{row.length}. "
            'This covers chains; the paper says "in general".'
        )
    table = table.assign(metric=table["metric"].str.removesuffix("_acc"))
    if len(table) <= 4:
        parts = [
            f"{row.dataset} {row.metric} {row.difference:+.1f} ({row.low:+.1f} to {row.high:+.1f})"
            for row in table.itertuples()
        ]
        what = "Lead" if "rival" in table else "Accuracy over chance"
        listed = f"{what}, in points, with 95% intervals: {'; '.join(parts)}"
        return f"{_count(table)} comparisons support it. {listed}."
    parts = []
    for name, part in table.groupby("simulator" if "simulator" in table else "metric", sort=False):
        mean = (
            ""
            if "outcome" in table
            else f", mean difference {part['difference'].mean():+.1f} points"
        )
        parts.append(f"{name} {_count(part)}{mean}")
    return f"{_count(table)} comparisons support it: {'; '.join(parts)}."


def _count(table: pd.DataFrame) -> str:
    return f"{table['supports'].sum()} of {len(table)}"
