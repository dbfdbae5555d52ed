"""From several annotators' spans or tags to one set of spans, a tagger, and what is in dispute."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from malr_crowd.agreement.bootstrap import ratio
from malr_crowd.agreement.spans import BOUNDARY, EXACT, MISSED, TYPE, outcomes
from malr_crowd.readers.spans.corpus import Corpus, Span
from malr_crowd.sequences.models import LatentTruthCRF, MajorityVoteCRF
from malr_crowd.sequences.tagger import Tagger
from malr_crowd.tagging.passages import MarkedText, Passage, clusters, spans_of
from malr_crowd.tagging.text import TaggedText, by_sentence

METHODS = ("vote", "crf")
LARGEST_TEAM = 7  # annotators. docs/spans.md has the comparison behind the default
CLEAN_PRIOR_SD = 2.0


@dataclass(frozen=True, eq=False, repr=False)
class Consensus:
    """`spans` has a list for each passage of `marked`, and `confidence` a number."""

    marked: MarkedText
    method: str
    spans: list[list[Span]]
    confidence: np.ndarray  # of the passage's least sure span (vote) or tag (crf)
    tagger: Tagger | None  # None if the consensus has no entity
    settled: Collection[int] = ()  # the passages whose spans the user chose

    @cached_property
    def disputed(self) -> list[int]:
        """The passages in which somebody differs and nobody has ruled, the most doubtful first."""
        faults = [
            sum(how != EXACT for who in p.spans for _, how in against(p, who, spans))
            for p, spans in zip(self.marked.passages, self.spans, strict=True)
        ]
        order = np.lexsort((np.negative(faults), self.confidence.round(6)))
        return [n for n in order.tolist() if faults[n] and n not in self.settled]

    @cached_property
    def annotators(self) -> pd.DataFrame:
        """Each annotator against the vote of the others who saw a passage, by exact span.

        Against the consensus, whoever marks most or works alone would seem never to err.
        """
        passages, types = self.marked.passages, _type_counts(self.marked.passages)
        counts: dict[str, Counter[str]] = {who: Counter() for who in self.marked.annotators}
        for number, passage in enumerate(passages):
            for who, own in passage.spans.items():
                counts[who].update(n_sentences=1, n_spans=len(own))
                rest = replace(passage, spans={o: s for o, s in passage.spans.items() if o != who})
                if number in self.settled:
                    found = against(passage, who, self.spans[number])
                else:
                    seen = [span for span in own if n_seeing(rest, span)]
                    found = against(replace(passage, spans={who: seen}), who, vote(rest, types))
                for span, how in found:
                    counts[who]["extra" if how == MISSED and span in own else how] += 1
        names = ["n_sentences", "n_spans", EXACT, BOUNDARY, TYPE, MISSED, "extra"]
        n = pd.DataFrame([[own[name] for name in names] for own in counts.values()], columns=names)
        n[[EXACT, BOUNDARY, TYPE]] //= 2  # both sides' spans were counted
        n_agreed = n[[EXACT, BOUNDARY, TYPE, MISSED]].sum(axis=1)
        n_checked = n[[EXACT, BOUNDARY, TYPE, "extra"]].sum(axis=1)
        table = n[names[:2]].assign(
            precision=ratio(n[EXACT], n_checked),
            recall=ratio(n[EXACT], n_agreed),
            f1=ratio(2 * n[EXACT], n_checked + n_agreed),
            **{f"n_{name}": n[name] for name in names[3:]},
        )
        return table.set_axis(pd.Index(self.marked.annotators, name="annotator"))


def against(passage: Passage, annotator: str, agreed: list[Span]) -> list[tuple[Span, str]]:
    """The `outcomes` of an annotator's spans and of the consensus spans that they saw."""
    seen = [span for span in agreed if passage.saw(annotator, span)]
    return list(outcomes(passage.spans[annotator], seen))


def find_consensus(
    source: Corpus | TaggedText | MarkedText,
    method: str | None = None,
    embed: str | None = None,
    verbose: bool = False,
    winners: Mapping[int, list[Span] | None] | None = None,
) -> Consensus:
    """By the vote for a small team or for nested spans, and by `LatentTruthCRF` for a crowd.

    `winners` settles some passages, by position: with these spans, or for None, as they come out.
    """
    marked = MarkedText.of(source)
    if lacking := [document.name for document in marked.documents if document.text is None]:
        raise ValueError(
            f"A consensus needs the text of {lacking[0]!r}. Put a .txt beside each of brat's .ann "
            "files, or the text itself into each task."
        )
    if not any(spans for passage in marked.passages for spans in passage.spans.values()):
        raise ValueError("Nobody marked any entity, so there is nothing to learn.")
    method = method or default_method(marked)
    if method not in METHODS:
        raise ValueError(f"method must be 'vote' or 'crf', not {method!r}.")
    passages, tagger = marked.passages, None
    if method == "vote":
        agreed = vote_all(passages)
        confidence = np.array(list(map(_least_support, passages, agreed)))
    else:
        model = LatentTruthCRF(embed=embed, verbose=verbose)
        model.fit(marked.tagged, sources=marked.sources)
        agreed, tagger = spans_of(passages, model.consensus_), model.tagger_
        sure = by_sentence(model.consensus_proba_.max(axis=1), marked.tagged.lengths)
        confidence = np.array([min(tokens, default=1.0) for tokens in sure])
    for n, spans in (winners or {}).items():
        agreed[n], confidence[n] = agreed[n] if spans is None else spans, 1
    if any(agreed) and (tagger is None or winners):
        tags = [p.tags(s) if p.spans else None for p, s in zip(passages, agreed, strict=True)]
        text = TaggedText.from_tags([passage.words for passage in passages], {"vote": tags})
        clean = MajorityVoteCRF(CLEAN_PRIOR_SD, embed=embed, verbose=verbose)
        tagger = clean.fit(text, sources=marked.sources).tagger_
    return Consensus(marked, method, agreed, confidence, tagger, set(winners or ()))


def default_method(marked: MarkedText) -> str:
    active = {who for passage in marked.passages for who in passage.spans}
    return "vote" if len(active) <= LARGEST_TEAM or marked.n_nested else "crf"


def _least_support(passage: Passage, agreed: list[Span]) -> float:
    """The smallest share of annotators who side with the consensus, for or against a span."""
    given = {span for spans in passage.spans.values() for span in spans}
    shares = {span: n_marking(passage, span) / n_seeing(passage, span) for span in given}
    return min((share if s in agreed else 1 - share for s, share in shares.items()), default=1.0)


def vote(passage: Passage, type_counts: Mapping[str, int]) -> list[Span]:
    """Each entity that at least half of those who saw it marked, in its commonest version.

    A tie goes to the version with more letters, then to the one without a stray full stop, and
    then to the type that is commoner in `type_counts`.
    """
    by: dict[Span, set[str]] = {}
    for who, spans in passage.spans.items():
        for span in spans:
            by.setdefault(span, set()).add(who)

    def rank(span: Span) -> tuple[int, int, int, int, Span]:
        words = span.words(passage.text)
        return (
            -len(by[span]),
            -sum(map(str.isalnum, words)),
            len(words),
            -type_counts[span.type],
            span,
        )

    kept: list[Span] = []
    for group in clusters(by):
        chosen: set[Span] = set()
        for span in sorted(group, key=rank):
            # Overlapping spans are versions of one entity, unless somebody marked both.
            rivals = [s for s in group if s.overlaps(span) and by[s].isdisjoint(by[span])]
            backers = by[span].union(*map(by.__getitem__, rivals))
            if 2 * len(backers) >= n_seeing(passage, span) and chosen.isdisjoint(rivals):
                chosen.add(span)
        kept += sorted(chosen)
    return kept


def vote_all(passages: list[Passage]) -> list[list[Span]]:
    type_counts = _type_counts(passages)
    return [vote(passage, type_counts) for passage in passages]


def _type_counts(passages: list[Passage]) -> Counter[str]:
    return Counter(s.type for p in passages for spans in p.spans.values() for s in spans)


def n_seeing(passage: Passage, span: Span) -> int:
    return sum(passage.saw(who, span) for who in passage.spans)


def n_marking(passage: Passage, span: Span) -> int:
    return sum(span in spans for spans in passage.spans.values())
