"""Agreement on entities, whether they were saved as tags or as spans: by span, and by token."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from malr_crowd.agreement.bootstrap import Seed, beyond_chance, mean_defined, ratio, with_intervals
from malr_crowd.agreement.pairs import as_matrix, sampled
from malr_crowd.agreement.spans import SpanCounts
from malr_crowd.readers.spans.corpus import Corpus
from malr_crowd.tagging.passages import MarkedText
from malr_crowd.tagging.text import Sentences, TaggedText, split_tag

MEASURES = ["kappa_all", "kappa_annotated", "f1_tokens", "f1_spans", "raw_agreement", "f1_overlap"]
BY_SPAN, DISPUTES = ["f1_spans", "f1_overlap"], ["n_boundary", "n_type", "n_missed"]
MAX_COMPARISONS, FEWEST_SAMPLED = 1_000_000, 50  # of two tags on one token; annotators
WHY_UNDEFINED = {
    "kappa_all": "everyone always gives the same tag, so chance alone explains the agreement",
    "kappa_annotated": "no pair uses two different tags on the tokens that either tagged",
}


@dataclass(frozen=True)
class TagAgreement:
    summary: pd.DataFrame  # by measure: the mean over pairs (value), low, high and note
    pairs: pd.DataFrame  # by pair of annotators: each measure, n_tokens and the disputes
    by_type: pd.DataFrame  # by entity type: the means over pairs, with other types read as O
    pairs_by_type: pd.DataFrame  # by pair and type: the span measures and the disputes

    @property
    def disputes(self) -> pd.DataFrame:
        """By entity type, summed over pairs. A dispute between two types counts under each."""
        return self.pairs_by_type[DISPUTES].groupby("type").sum()

    def matrix(self, measure: str = "f1_spans") -> pd.DataFrame:
        """Annotators × annotators; NaN on the diagonal and for pairs that share nothing."""
        return as_matrix(self.pairs[measure])


def tag_agreement(
    text: TaggedText | Corpus | MarkedText,
    strict: bool = False,
    n_boot: int = 1000,
    random_state: Seed = 0,
) -> TagAgreement:
    """Pairwise Cohen's κ and F1, with 95% bootstrap intervals over sentences.

    `text` is from `read_conll` or `read_spans`. With `strict`, an entity that opens with I-
    does not count in the span measures.
    """
    marked = MarkedText.of(text, strict)
    if len(active := {who for passage in marked.passages for who in passage.spans}) < 2:
        found = f"only {active.pop()!r} marked any text" if active else "there is no text"
        raise ValueError(f"Agreement needs at least two annotators, but {found}.")
    marked, among = _sample(marked, random_state)
    spans = SpanCounts(marked)
    tokens = TokenCounts(marked.tagged) if marked.has_text else None

    def means(weight: np.ndarray) -> dict[str, float]:
        scores = spans.scores(weight) | (tokens.scores(weight) if tokens else {})
        return {name: mean_defined(scores.get(name, np.empty(0))) for name in MEASURES}

    summary = with_intervals(means, len(marked.passages), n_boot, random_state)
    summary["note"] = [
        _note(name, value, marked) + among for name, value in summary["value"].items()
    ]
    pairs, pairs_by_type = spans.by_pair(), spans.by_pair_and_type()
    by_type = pairs_by_type[BY_SPAN].groupby("type").mean()
    if tokens:
        pairs = tokens.by_pair().assign(**pairs.reindex(tokens.names))
        by_type = by_type.join(means_by_type(marked.tagged).filter(MEASURES), how="outer")
    columns = [*MEASURES[:-1], "n_tokens", MEASURES[-1], *DISPUTES]
    by_type = by_type.reindex(columns=MEASURES).rename_axis("type")
    return TagAgreement(summary, pairs.reindex(columns=columns), by_type, pairs_by_type)


def _sample(marked: MarkedText, random_state: Seed) -> tuple[MarkedText, str]:
    """The pairs grow as the square of the annotators, so a large crowd is sampled. Also a note."""
    seen = [(n, who) for n, passage in enumerate(marked.passages) for who in passage.spans]
    tokens_each = max(float(np.mean([len(passage.tokens) for passage in marked.passages])), 10)
    given = pd.DataFrame(seen, columns=["item", "who"])
    given, n = sampled(given, int(MAX_COMPARISONS / tokens_each), FEWEST_SAMPLED, random_state)
    if n is None:
        return marked, ""
    return marked.only({*given["who"]}), f"; among {n:,} annotators drawn at random"


def _note(measure: str, value: float, marked: MarkedText) -> str:
    if marked.has_text:
        answers = marked.tagged.answers
        shared = int(np.sum(answers.per_item[answers.item] > 1))
        used = f"{shared:,} of {answers.n_answers:,} tags are pairable"
    elif measure in BY_SPAN:
        shared = sum(len(document.spans) > 1 for document in marked.documents)
        used = f"{shared:,} of {len(marked.documents):,} documents were seen by two annotators"
    else:
        return "undefined: tokens need the text, which the files lack"
    if not shared:
        return "undefined: no token was tagged by two annotators"
    why = WHY_UNDEFINED.get(measure, "there is no entity on the shared tokens")
    return f"undefined: {why}" if np.isnan(value) else used


def span_scores(gold: Sentences, predicted: Sentences, strict: bool = False) -> dict[str, float]:
    """Exact-span precision, recall and F1 of `predicted`, as fractions."""
    entities = TaggedText.from_tags(gold, {"gold": gold, "predicted": predicted}).entities(strict)
    n_gold, n_predicted = np.bincount(entities["annotator"], minlength=2)
    right = entities.duplicated(["start", "end", "type"]).sum()
    totals = {"precision": n_predicted, "recall": n_gold, "f1": (n_gold + n_predicted) / 2}
    return {name: float(ratio(right, total)) for name, total in totals.items()}


class TokenCounts:
    """What each sentence adds to each pair's counts, so that a resample is a matrix product."""

    def __init__(self, text: TaggedText) -> None:
        answers = text.answers
        tokens = pd.DataFrame({"token": answers.item, "n": np.arange(answers.n_answers)})
        a, b = tokens.merge(tokens, on="token").query("n_x < n_y")[["n_x", "n_y"]].to_numpy().T

        R, K = len(answers.annotators), len(answers.classes)
        pair, keys = pd.factorize(answers.annotator[a] * R + answers.annotator[b], sort=True)
        self.names = pd.MultiIndex([answers.annotators] * 2, divmod(keys, R), names=["a", "b"])
        self.ones = np.ones(len(text.sentences))

        def count(
            values: np.ndarray | int, column: np.ndarray | int = 0, width: int = 1
        ) -> sparse.csr_array:
            entries = values * np.ones(len(a)), (pair * width + column, text.sentence[a])
            return sparse.csr_array(entries, shape=(len(keys) * width, len(self.ones)))

        first, second, self.is_entity = answers.label[a], answers.label[b], answers.classes != "O"
        self.counts = [
            count(1, first, K),
            count(1, second, K),
            count(self.is_entity[first] | self.is_entity[second]),
            count(self.is_entity[first] & (first == second)),
        ]

    def scores(self, weight: np.ndarray) -> dict[str, np.ndarray]:
        first, second, annotated, same = (c @ weight for c in self.counts)
        first, second = (tags.reshape(-1, len(self.is_entity)) for tags in (first, second))
        n_tokens = first.sum(axis=1)
        first, second = first[:, self.is_entity], second[:, self.is_entity]
        tagged = first.sum(axis=1), second.sum(axis=1)

        def kappa(n: np.ndarray) -> np.ndarray:
            """Over the annotated tokens, and as many that both left as O as make n."""
            by_chance = (first * second).sum(axis=1) + (n - tagged[0]) * (n - tagged[1])
            return beyond_chance(ratio(same + n - annotated, n), ratio(by_chance, n**2))

        return {
            "kappa_all": kappa(n_tokens),
            "kappa_annotated": kappa(annotated),
            "f1_tokens": ratio(2 * same, tagged[0] + tagged[1]),
            "raw_agreement": ratio(same + n_tokens - annotated, n_tokens),
            "n_tokens": n_tokens.astype(int),
        }

    def by_pair(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores(self.ones), self.names)


def means_by_type(text: TaggedText) -> pd.DataFrame:
    """The means over pairs for each entity type, with the other types read as O."""
    answers, rows = text.answers, {}
    types = np.array([split_tag(tag)[1] for tag in answers.classes])
    for name in sorted(set(types.tolist()) - {""}):
        codes, classes = pd.factorize(np.where(types == name, answers.classes, "O"))
        alone = replace(answers, label=codes[answers.label], classes=classes)
        rows[name] = TokenCounts(replace(text, answers=alone)).by_pair().mean()
    return pd.DataFrame(rows).T
