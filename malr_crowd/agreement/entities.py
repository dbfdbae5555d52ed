"""Agreement on tags for sequences. Each pair is compared on the tokens that both answered."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from malr_crowd.agreement.bootstrap import Seed, beyond_chance, mean_defined, ratio, with_intervals
from malr_crowd.tagging.text import Sentences, TaggedText, split_tag

WHY_UNDEFINED = {
    "kappa_all": "everyone always gives the same tag, so chance alone explains the agreement",
    "kappa_annotated": "no pair uses two different tags on the tokens that either tagged",
    "f1_tokens": "there is no entity on the shared tokens",
    "f1_spans": "there is no entity on the shared tokens",
}


@dataclass(frozen=True)
class TagAgreement:
    summary: pd.DataFrame  # by measure: the mean over pairs (value), low, high and note
    pairs: pd.DataFrame  # by pair of annotators: each measure, and n_tokens
    by_type: pd.DataFrame  # by entity type: the means over pairs, with other types read as O

    def matrix(self, measure: str = "f1_spans") -> pd.DataFrame:
        """Annotators × annotators; NaN on the diagonal and for pairs that share nothing."""
        both_ways = pd.concat([self.pairs[measure], self.pairs[measure].swaplevel()])
        names = self.pairs.index.levels[0].rename(None)
        return both_ways.unstack().reindex(index=names, columns=names)


def tag_agreement(
    text: TaggedText, strict: bool = False, n_boot: int = 1000, random_state: Seed = 0
) -> TagAgreement:
    """Pairwise Cohen's κ and F1, with 95% bootstrap intervals over sentences.

    With `strict`, an entity that opens with I- does not count in `f1_spans`.
    """
    answers = text.answers
    if np.count_nonzero(answers.per_annotator) < 2:
        raise ValueError("Agreement needs at least two annotators, but only one gave tags.")
    counts = _PairCounts(text, strict)
    summary = with_intervals(counts.means, len(counts.ones), n_boot, random_state)
    pairable = np.count_nonzero(answers.per_item[answers.item] > 1)
    summary["note"] = f"{pairable:,} of {answers.n_answers:,} tags are pairable"
    for measure in summary.index[summary["value"].isna()]:
        why = WHY_UNDEFINED[measure] if pairable else "no token was tagged by two annotators"
        summary.loc[measure, "note"] = f"undefined: {why}"

    by_type = {}
    types = np.array([split_tag(tag)[1] for tag in answers.classes])
    for name in sorted(set(types.tolist()) - {""}):
        codes, classes = pd.factorize(np.where(types == name, answers.classes, "O"))
        alone = replace(answers, label=codes[answers.label], classes=classes)
        by_type[name] = _PairCounts(replace(text, answers=alone), strict).means(counts.ones)
    pairs = pd.DataFrame(counts.scores(counts.ones), counts.names)
    return TagAgreement(summary, pairs, pd.DataFrame(by_type, summary.index).T.rename_axis("type"))


def span_scores(gold: Sentences, predicted: Sentences, strict: bool = False) -> dict[str, float]:
    """Exact-span precision, recall and F1 of `predicted`, as fractions."""
    entities = TaggedText.from_tags(gold, {"gold": gold, "predicted": predicted}).entities(strict)
    n_gold, n_predicted = np.bincount(entities["annotator"], minlength=2)
    right = entities.duplicated(["start", "end", "type"]).sum()
    totals = {"precision": n_predicted, "recall": n_gold, "f1": (n_gold + n_predicted) / 2}
    return {name: float(ratio(right, total)) for name, total in totals.items()}


class _PairCounts:
    """What each sentence adds to each pair's counts, so that a resample is a matrix product."""

    def __init__(self, text: TaggedText, strict: bool) -> None:
        answers, entities = text.answers, text.entities(strict)
        end = np.full(answers.n_answers, -1)  # of the entity that starts here
        end[entities["first"]] = entities["end"]
        run_end = pd.Series(answers.item).groupby(np.cumsum(~text.follows)).transform("max")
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
        kind = np.unique([split_tag(tag)[1] for tag in answers.classes], return_inverse=True)[1]
        reach = np.minimum(run_end.to_numpy()[a], run_end.to_numpy()[b])
        # Entities that start on the same token are compared only if both annotators saw them whole.
        seen = np.maximum(end[a], end[b]) <= reach
        spans = [seen & (end[side] >= 0) for side in (a, b)]
        self.counts = [
            count(1, first, K),
            count(1, second, K),
            count(self.is_entity[first] | self.is_entity[second]),
            count(self.is_entity[first] & (first == second)),
            count(np.sum(spans, axis=0)),
            count(spans[0] & (end[a] == end[b]) & (kind[first] == kind[second])),
        ]

    def scores(self, weight: np.ndarray) -> dict[str, np.ndarray]:
        first, second, annotated, same, spans, same_spans = (c @ weight for c in self.counts)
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
            "f1_spans": ratio(2 * same_spans, spans),
            "raw_agreement": ratio(same + n_tokens - annotated, n_tokens),
            "n_tokens": n_tokens.astype(int),
        }

    def means(self, weight: np.ndarray) -> dict[str, float]:
        return {
            name: mean_defined(v) for name, v in self.scores(weight).items() if name != "n_tokens"
        }
