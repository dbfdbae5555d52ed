"""The three answers: can I trust these labels, whom should I drop, and what should I relabel?"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from malr_crowd.agreement import table_agreement
from malr_crowd.agreement.scale import is_numeric, may_be_ratings
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.report.ratings import is_fine_scale
from malr_crowd.consensus.report.words import inert, measure, percent, short
from malr_crowd.readers.names import count
from malr_utils.answers import Answers

VERDICTS = ("adversarial", "random", "too few answers", "good")
DOUBTFUL = 0.9  # a confidence below this is counted as doubtful
MOSTLY_RIGHT, PARTLY_RIGHT = 0.9, 0.7  # shares of the labels
HIGH_ALPHA, FAIR_ALPHA, CHANCE_ALPHA = 0.8, 0.4, 0.05
NEARLY_ALL = 0.95  # of the answers
NEAR_MISS_GAIN = 0.15  # in α: if the order adds this much, the labels behave as ratings
WIDEST_GOLD_INTERVAL = 0.3  # a wider one says too little to lead with
MOST_NAMED, LONGEST_NAMING = 4, 100  # annotators in the sentence, and their characters
NO_VERDICTS = "No verdicts are possible, because the annotators have no names."


def summary(
    model: CrowdClassifier, answers: Answers, items: pd.DataFrame, annotators: pd.DataFrame
) -> list[str]:
    """The sentences that `malr fit` prints, under the model's `warnings_`."""
    found = Findings(model, answers, items, annotators)
    lines = [f"{question} {answer}" for question, answer in found.questions().items()]
    if not answers.anonymous:
        n = annotators["verdict"].value_counts()
        lines.append(f"Annotators: {', '.join(f'{n[v]:,} {v}' for v in VERDICTS if v in n)}.")
    return [inert(line) for line in [*lines, *found.details()]]


@dataclass(frozen=True)
class Findings:
    model: CrowdClassifier
    answers: Answers
    items: pd.DataFrame
    annotators: pd.DataFrame

    def questions(self) -> dict[str, str]:
        return {
            "Can I trust these labels?": self.trust[1],
            "Whom should I drop?": self._drop(),
            "What should I relabel?": self._relabel(),
        }

    @cached_property
    def trust(self) -> tuple[str, str]:
        """One of "mostly", "partly" and "no", and the sentence."""
        if self._inferred["confidence"].isna().all():
            return "mostly", "As far as you trust your gold: every label was taken from it."
        if self.only_ratings_agree:
            return self._trust_ratings()
        if self._gold is None and self.answers.per_item.max() < 2:
            return "no", "There is no telling: no item has two answers to compare."
        if getattr(self.model, "doubts_", []):
            return "no", self._distrust()
        right, basis = self._estimate
        if round(right, 2) >= MOSTLY_RIGHT:
            return "mostly", f"Mostly: {basis}."
        if round(right, 2) >= PARTLY_RIGHT:
            return "partly", f"In part: {basis}."
        return "no", f"No: {basis}."

    @property
    def _estimate(self) -> tuple[float, str]:
        """The share of the inferred labels that should be right, and that in words."""
        if self._gold is not None:
            return self._gold[0], _by_gold(*self._gold)
        right = self._inferred["confidence"].mean()
        return right, (
            f"the model expects about {percent(min(right, 0.99))} of them to be right, "
            "though it cannot see a mistake that most annotators share"
        )

    def _distrust(self) -> str:
        if self._gold is not None or not self.alpha < CHANCE_ALPHA:
            those = "warning" if len(self.warnings) == 1 else "warnings"
            return f"Not until you have checked the {those} above; that aside, {self._estimate[1]}."
        if np.bincount(self.answers.label).max() >= NEARLY_ALL * self.answers.n_answers:
            return (
                "There is no telling: nearly all answers are the same, so agreeing proves little."
            )
        return (
            "No: the annotators agree hardly more than chance would have them "
            f"(α is {measure(self.alpha)}), so check a sample yourself before using any."
        )

    def _trust_ratings(self) -> tuple[str, str]:
        alpha = self.rating_alpha
        level = f"{self.rating_level} α is {measure(alpha)}"
        grade, word = ("mostly", "mostly") if alpha >= HIGH_ALPHA else ("partly", "in part")
        said = f"As ratings, {word} ({level}), but not as exact values"
        if alpha < FAIR_ALPHA:
            grade, said = "no", f"Hardly as ratings ({level}), and not as exact values"
        said += f" (nominal α is {measure(self.alpha)})"
        if "expected_rating" in self.items:
            said += ", so use expected_rating in items.csv, not label"
        return grade, f"{said}."

    def _drop(self) -> str:
        if self.answers.anonymous:
            return NO_VERDICTS
        n_review = (self.annotators["advice"] == "review").sum()
        review = f"; review {n_review:,} of the {len(self.annotators):,}" if n_review else ""
        if self.to_drop.empty and self.only_ratings_agree:
            return "There is no telling: the advice counts a near miss as a wrong answer."
        if self.to_drop.empty:
            return f"Nobody, on this evidence{review}."
        n, everyone = len(self.to_drop), count(len(self.annotators), "annotator")
        if self.only_ratings_agree:
            return (
                f"Nobody unchecked: {n:,} of {everyone} {'is' if n == 1 else 'are'} marked to "
                "drop, but that advice counts a near miss as a wrong answer."
            )
        if not self.can_refit:
            return "Nobody yet: too few would be left to compare, so check the task itself."
        names = ", ".join(self.to_drop["annotator"][:MOST_NAMED].map(short))
        names += f" and {n - MOST_NAMED:,} more" if n > MOST_NAMED else ""
        named = f" ({names})" if len(names) <= LONGEST_NAMING else ""
        share = self.to_drop["n_answers"].sum() / self.answers.n_answers
        return (
            f"Drop {n:,} of {everyone}{named}, who gave "
            f"{percent(share) if share >= 0.01 else 'under 1%'} of the answers"
            + (f", and review {n_review:,} more." if n_review else ".")
        )

    def _relabel(self) -> str:
        n, unlabelled = len(self.doubtful), self.items["label"].isna().sum()
        also = f"; {count(unlabelled, 'item')} had no answers and got no label" * bool(unlabelled)
        if not n and self.trust[0] == "no":
            return f"The model doubts no label, but is no guide here: check a random sample{also}."
        if not n:
            return f"No label is in doubt: each has a confidence of at least {DOUBTFUL:.0%}{also}."
        below = (
            f"{n:,} of {count(len(self.items), 'item')} {'has' if n == 1 else 'have'} "
            f"a confidence below {DOUBTFUL:.0%}"
        )
        if self.only_ratings_agree:
            return f"{below} in the exact value: start with the widest spread of answers{also}."
        wrong = np.cumsum(1 - self.by_doubt["confidence"].to_numpy())
        half = np.searchsorted(wrong, wrong[-1] / 2) + 1
        if self.trust[0] != "no" and 1 < half < n:
            below += (
                f": start with the first {half:,}, which should hold about half the wrong labels"
            )
        elif n > 1:
            below += ": start with the lowest"
        return f"{below}{also}."

    def details(self) -> list[str]:
        """What else bears on trust."""
        said = []
        if (gold := getattr(self.model, "gold_accuracy_", None)) and "gold" not in self.trust[1]:
            said.append(f"As to the labels, {_by_gold(*gold)}.")
        if self.only_ratings_agree:
            return said
        if self._near_misses:
            said.append(
                f"If the labels are ratings, near misses are common: {self.rating_level} "
                f"α is {measure(self.rating_alpha)}, against {measure(self.alpha)} for names."
            )
        if "expected_rating" in self.items and (self._near_misses or self._is_fine):
            said.append("For ratings, expected_rating in items.csv says more than label.")
        return said

    @cached_property
    def by_doubt(self) -> pd.DataFrame:
        """The labelled items, by their position, the most doubtful first."""
        items = self.items.reset_index(drop=True).dropna(subset="confidence")
        return items.round({"confidence": 9}).sort_values("confidence", kind="stable")

    @cached_property
    def doubtful(self) -> pd.DataFrame:
        return self.by_doubt[self.by_doubt["confidence"] < DOUBTFUL]

    @cached_property
    def to_drop(self) -> pd.DataFrame:
        """The busiest first."""
        advised = self.annotators[self.annotators["advice"] == "drop"]
        return advised.sort_values("n_answers", ascending=False, kind="stable")

    @property
    def can_refit(self) -> bool:
        return int(np.count_nonzero(self.answers.per_annotator)) - len(self.to_drop) >= 2

    @cached_property
    def alpha(self) -> float:
        return self._alpha("nominal")

    @cached_property
    def rating_alpha(self) -> float:
        return self._alpha(self.rating_level) if may_be_ratings(self.answers) else np.nan

    @property
    def rating_level(self) -> str:
        return "interval" if is_numeric(self.answers.classes) else "ordinal"

    @property
    def only_ratings_agree(self) -> bool:
        """Whether the answers are close, on a scale too fine for them to be equal."""
        return self._near_misses and self.alpha < (FAIR_ALPHA if self._is_fine else CHANCE_ALPHA)

    @property
    def _near_misses(self) -> bool:
        return self.rating_alpha - max(self.alpha, 0) > NEAR_MISS_GAIN

    @property
    def _is_fine(self) -> bool:
        return is_fine_scale(self.answers.classes)

    @property
    def warnings(self) -> list[str]:
        return getattr(self.model, "warnings_", [])

    @property
    def _gold(self) -> tuple[float, float, float] | None:
        gold = getattr(self.model, "gold_accuracy_", None)
        return gold if gold and gold[2] - gold[1] <= WIDEST_GOLD_INTERVAL else None

    @property
    def _inferred(self) -> pd.DataFrame:
        return self.items[~self.items["gold"]] if "gold" in self.items else self.items

    def _alpha(self, level: str) -> float:
        if self.answers.per_item.max() < 2:
            return np.nan
        nameless = replace(self.answers, anonymous=True)  # spares the slow Cohen's κ
        return table_agreement(nameless, n_boot=0, level=level)["value"]["krippendorff_alpha"]


def _by_gold(right: float, low: float, high: float) -> str:
    return (
        f"your gold suggests that about {percent(right)} of those inferred are right "
        f"(95% interval {percent(low)} to {percent(high)})"
    )
