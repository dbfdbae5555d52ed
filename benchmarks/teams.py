"""The vote against the latent-truth CRF, by exact-span F1, for small teams and for a crowd."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from malr_crowd.sequences import LatentTruthCRF, TaggedText, span_scores
from malr_crowd.sequences.consensus import vote_all
from malr_crowd.tagging.datasets import NerData, load_dutch, load_ner
from malr_crowd.tagging.passages import MarkedText
from malr_crowd.tagging.text import Sentences

N_TEAMS = 8
Trial = tuple[str, TaggedText, Sentences]  # the case, the team's tags, and the reference


def voted(text: TaggedText) -> Sentences:
    passages = MarkedText.of(text).passages
    return [p.tags(spans) for p, spans in zip(passages, vote_all(passages), strict=True)]


def careful_teams() -> Iterator[Trial]:
    """There is no gold, so the reference is the other people's consensus, by each method."""
    text, rng = load_dutch(), np.random.default_rng(0)
    everyone = set(text.answers.annotators)
    for size in 2, 3, 4:
        for team in rng.permutation(list(combinations(sorted(everyone), size)))[:N_TEAMS]:
            own, rest = text.without(everyone - set(team)), text.without(team)
            yield f"{size} careful, by the others' vote", own, voted(rest)
            yield f"{size} careful, by the others' CRF", own, LatentTruthCRF().fit(rest).consensus_


def worker_teams(data: NerData) -> Iterator[Trial]:
    """The workers who share the most sentences of the `val` half; no worker is in two teams."""
    answers = data.train.answers
    saw = np.zeros((len(answers.annotators), len(data.half)), bool)
    saw[answers.annotator, data.train.sentence] = True
    saw &= data.half == "val"
    for size in 2, 3:
        free = set(range(len(saw)))
        for _ in range(N_TEAMS):
            team = max(combinations(sorted(free), size), key=lambda t: saw[[*t]].all(axis=0).sum())
            free -= set(team)
            rows = np.flatnonzero(saw[[*team]].all(axis=0)).tolist()
            text = data.train.select(rows).without(answers.annotators.delete(team))
            yield f"{size} Turk workers, by gold", text, [data.train_gold[n] for n in rows]


def small_crowds(data: NerData) -> Iterator[Trial]:
    for rows in np.array_split(np.flatnonzero(data.half == "val"), N_TEAMS):
        gold = [data.train_gold[n] for n in rows[:100]]
        yield "the Turk crowd, by gold", data.train.select(rows[:100]), gold


def run() -> pd.DataFrame:
    data, rows = load_ner(), []
    for case, text, reference in *careful_teams(), *worker_teams(data), *small_crowds(data):
        vote, crf = (
            100 * span_scores(reference, tags)["f1"]
            for tags in (voted(text), LatentTruthCRF().fit(text).consensus_)
        )
        size = len(text.sentences), np.count_nonzero(text.answers.per_annotator)
        rows.append((case, *size, vote, crf, vote > crf))
    columns = ["case", "sentences", "annotators", "vote_f1", "crf_f1", "share_won_by_vote"]
    return pd.DataFrame(rows, columns=columns).groupby("case", sort=False).mean()
