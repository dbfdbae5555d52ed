"""Two annotators' spans side by side, on characters: which match, and how the rest differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from malr_crowd.agreement.bootstrap import ratio
from malr_crowd.readers.spans.corpus import Span
from malr_crowd.tagging.passages import MarkedText, Passage, clusters

OUTCOMES = EXACT, BOUNDARY, TYPE, MISSED = "exact", "boundary", "type", "missed"


def outcomes(ours: Sequence[Span], theirs: Sequence[Span]) -> Iterator[tuple[Span, str]]:
    """Each span of both sides, and how it fares. A span has one partner at most.

    Equal spans are paired first, then overlapping ones of one type (a dispute on the boundary),
    then any that overlap (a dispute on the type). What is left was missed by the other side.
    """
    same = {*ours} & {*theirs}
    for span in same:
        yield from [(span, EXACT)] * 2
    only_ours = {*ours} - same
    for group in clusters({*ours} ^ {*theirs}):
        for outcome in BOUNDARY, TYPE:
            # Taking the earliest end first pairs as many as can be paired.
            waiting, group = sorted(group, key=lambda span: span.end), []
            while waiting:
                span = waiting.pop(0)
                partners = (
                    other
                    for other in waiting
                    if (other in only_ours) != (span in only_ours)
                    and (other.type == span.type or outcome == TYPE)
                    and other.overlaps(span)
                )
                if partner := next(partners, None):
                    waiting.remove(partner)
                    yield from ((span, outcome), (partner, outcome))
                else:
                    group.append(span)
        yield from ((span, MISSED) for span in group)


def comparable(passage: Passage, a: str, b: str) -> tuple[list[Span], list[Span]]:
    """Both annotators' spans, less any that start where one runs into the other's gap."""
    ours, theirs = passage.spans[a], passage.spans[b]
    if not passage.unanswered:
        return ours, theirs
    unseen = {s.start for s in ours + theirs if not (passage.saw(a, s) and passage.saw(b, s))}
    return [s for s in ours if s.start not in unseen], [s for s in theirs if s.start not in unseen]


class SpanCounts:
    """How many spans of each pair fare each way, by passage: a resample is a matrix product."""

    def __init__(self, marked: MarkedText) -> None:
        code = {name: n for n, name in enumerate(marked.annotators)}
        pairs: set[tuple[int, int]] = set()
        rows = []
        for n, passage in enumerate(marked.passages):
            for a, b in combinations(sorted(passage.spans, key=code.__getitem__), 2):
                pairs.add(pair := (code[a], code[b]))
                found = Counter((s.type, how) for s, how in outcomes(*comparable(passage, a, b)))
                rows += [
                    (*pair, type, OUTCOMES.index(how), n, k) for (type, how), k in found.items()
                ]
        columns = ["a", "b", "type", "outcome", "passage", "n"]
        self.table = pd.DataFrame(rows, columns=columns).astype(
            dict.fromkeys(columns, int) | {"type": str}
        )
        codes = np.array(sorted(pairs), int).reshape(-1, 2).T
        self.names = pd.MultiIndex([pd.Index(marked.annotators)] * 2, codes, names=["a", "b"])
        R = len(code)
        self.pair = np.searchsorted(codes[0] * R + codes[1], self.table["a"] * R + self.table["b"])
        cells = self.pair * len(OUTCOMES) + self.table["outcome"], self.table["passage"]
        shape = len(pairs) * len(OUTCOMES), len(marked.passages)
        self.counts = sparse.csr_array((self.table["n"], cells), shape=shape)

    def scores(self, weight: np.ndarray) -> dict[str, np.ndarray]:
        return _f1((self.counts @ weight).reshape(-1, len(OUTCOMES)))

    def by_pair(self) -> pd.DataFrame:
        counts = self.counts.sum(axis=1).reshape(-1, len(OUTCOMES))
        return _described(counts, self.names, spans_per_type_dispute=2)

    def by_pair_and_type(self) -> pd.DataFrame:
        """A dispute between two types counts under each of them."""
        kind, types = pd.factorize(self.table["type"], sort=True)
        keys, row = np.unique(self.pair * len(types) + kind, return_inverse=True)
        counts = np.zeros((len(keys), len(OUTCOMES)), int)
        np.add.at(counts, (row, self.table["outcome"]), self.table["n"])
        pair, kind = divmod(keys, max(len(types), 1))
        index = self.names[pair].to_frame(index=False).assign(type=types[kind])
        return _described(counts, pd.MultiIndex.from_frame(index), spans_per_type_dispute=1)


def _f1(counts: np.ndarray) -> dict[str, np.ndarray]:
    """F1 is the share of both annotators' spans that have a partner."""
    exact, boundary, _, _ = counts.T  # the OUTCOMES
    total = counts.sum(axis=1)
    return {"f1_spans": ratio(exact, total), "f1_overlap": ratio(exact + boundary, total)}


def _described(counts: np.ndarray, index: pd.Index, spans_per_type_dispute: int) -> pd.DataFrame:
    _, boundary, of_type, missed = counts.T
    n_type = of_type // spans_per_type_dispute
    disputes = {"n_boundary": boundary // 2, "n_type": n_type, "n_missed": missed}
    return pd.DataFrame(_f1(counts) | disputes, index)
