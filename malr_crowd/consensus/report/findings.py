"""The three answers: can I trust these labels, whom should I drop, and what should I relabel?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from malr_crowd.agreement import table_agreement
from malr_crowd.agreement.scale import is_numeric, may_be_ratings
from malr_crowd.consensus.advice import UNCHECKED
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.planning import MAX_BUDGET, forecast, plan, rank_annotators
from malr_crowd.consensus.report.tables import is_fine_scale
from malr_crowd.words import inert, measure, percent, percent_down, short
from malr_utils.answers import Answers
from malr_utils.messages import count

DOUBTFUL = 0.9  # a confidence below this is counted as doubtful
MOSTLY_RIGHT, PARTLY_RIGHT = 0.9, 0.7  # shares of the labels
HIGH_ALPHA, FAIR_ALPHA, CHANCE_ALPHA = 0.8, 0.4, 0.05
NEARLY_ALL = 0.95  # of the answers
NEAR_MISS_GAIN = 0.15  # in α: if the order adds this much, the labels behave as ratings
MOST_NAMED, LONGEST_NAMING = 4, 100  # annotators in the sentence, and their characters
CHECK = "Label the items in spot_check.csv yourself to find out."
HIDDEN_DOUBT = (  # the doubt itself may name someone who withdrew
    "Before any answers were left out, the labels were in doubt, and fewer answers seldom mend "
    "that. Run without --drop to see why, or make a spot check."
)
FORECAST_RANGE = 2  # the gain is given as from 1 / this to this many times the forecast


def summary(
    model: CrowdClassifier, answers: Answers, items: pd.DataFrame, annotators: pd.DataFrame
) -> list[str]:
    """The sentences that `malr fit` prints, under the model's `warnings_`."""
    return Findings(model, answers, items, annotators).summary()


class Trust(NamedTuple):
    grade: str  # "mostly", "partly" or "no"
    sentence: str


@dataclass(frozen=True)
class Findings:
    model: CrowdClassifier
    answers: Answers
    items: pd.DataFrame
    annotators: pd.DataFrame
    budget: int | None = None
    # Leaving out those who disagree raises the agreement, and with it the model's confidence, even
    # as the labels get worse. So after --drop, trust is held to that of the fit with all answers.
    with_everyone: CrowdClassifier | None = None

    def summary(self) -> list[str]:
        lines = [f"{question} {answer}" for question, answer in self.questions().items()]
        if not self.answers.anonymous:
            n = self.annotators["advice"].value_counts().to_dict()
            n |= {"review": self.n_to_review, "too few answers to judge": self.n_unjudged}
            words = "keep", "review", "drop", "too few answers to judge"
            tally = [f"{word} {n[word]:,}" for word in words if n.get(word)]
            lines.append(f"Annotators: {', '.join(tally)}.")
        lines += self.details() + ([f"Next round: {self.next_round()}"] if self.budget else [])
        return [inert(line) for line in lines]

    def questions(self) -> dict[str, str]:
        return {
            "Can I trust these labels?": self.trust.sentence,
            "Whom should I drop?": self._drop(),
            "What should I relabel?": self._relabel(),
        }

    @cached_property
    def trust(self) -> Trust:
        if self.inferred["label"].isna().all():
            return Trust("mostly", "As far as you trust your gold: every label was taken from it.")
        if self.only_ratings_agree:
            return self._trust_ratings()
        low, high = self.accuracy_range
        basis = f"between {percent_down(low)} and {percent(high)} of them should be right"
        if self.model.gold_accuracy_:
            basis += ", to judge by your gold"
        elif not self.is_measured:
            return Trust("no", f"There is no telling: too few items have two answers. {CHECK}")
        elif self.doubts:
            return Trust("no", self._distrust(basis))
        else:
            basis += ". No model sees a mistake that most annotators share, but a spot check does"
        if low >= MOSTLY_RIGHT:
            return Trust("mostly", f"Mostly: {basis}.")
        if low >= PARTLY_RIGHT:
            return Trust("partly", f"In part: {basis}.")
        is_open = self.needs_spot_check and high >= PARTLY_RIGHT
        return Trust("no", f"{'Not yet' if is_open else 'No'}: {basis}.")

    @property
    def accuracy_range(self) -> tuple[float, float]:
        if self.with_everyone is None or self.model.gold_accuracy_:
            return self.model.accuracy_range_
        return min(self.model.accuracy_range_, self.with_everyone.accuracy_range_)

    @property
    def needs_spot_check(self) -> bool:
        return not self.model.gold_accuracy_ and bool(self.inferred["label"].notna().any())

    def _distrust(self, basis: str) -> str:
        if (self.annotators["verdict"] == "good").any() or not self.alpha < CHANCE_ALPHA:
            those = "warning" if len(self.warnings) == 1 else "warnings"
            return f"Not until you have checked the {those} above. As things stand, {basis}."
        if np.bincount(self.answers.label).max() >= NEARLY_ALL * self.answers.n_answers:
            return (
                "There is no telling: nearly all answers are the same, so agreeing proves little. "
                + CHECK
            )
        return (
            "No: the annotators agree hardly more than chance would have them "
            f"(α is {measure(self.alpha)}), so label spot_check.csv yourself before using any."
        )

    def _trust_ratings(self) -> Trust:
        alpha = self.rating_alpha
        level = f"{self.rating_level} α is {measure(alpha)}"
        grade, word = ("mostly", "mostly") if alpha >= HIGH_ALPHA else ("partly", "in part")
        said = f"As ratings, {word} ({level}), but not as exact values"
        if alpha < FAIR_ALPHA:
            grade, said = "no", f"Hardly as ratings ({level}), and not as exact values"
        said += f" (nominal α is {measure(self.alpha)})"
        if "expected_rating" in self.items:
            said += ", so use expected_rating in items.csv, not label"
        return Trust(grade, f"{said}.")

    def _drop(self) -> str:
        if self.answers.anonymous:
            return "There is no telling: the annotators have no names."
        also = f" Review {self.n_to_review:,}." if self.n_to_review else ""
        also += f" {self.n_unjudged:,} gave too few answers to judge." if self.n_unjudged else ""
        if self.to_drop.empty:
            return f"Nobody, on this evidence.{also}"
        if len(self.to_ask) < 2:
            return "Nobody yet: too few would be left to compare, so check the task itself."
        n, everyone = len(self.to_drop), count(len(self.annotators), "annotator")
        share = self.to_drop["n_answers"].sum() / self.answers.n_answers
        return (
            f"Give no more work to {n:,} of {everyone}{_named(self.to_drop['annotator'])}, "
            f"who gave {percent(share) if share >= 0.01 else 'under 1%'} of the answers. "
            f"Keep those answers: the model already allows for them.{also}"
        )

    def _relabel(self) -> str:
        n, unlabelled = len(self.doubtful), self.items["label"].isna().sum()
        also = (
            f"; {count(unlabelled, 'item')} had no answers and got no label" if unlabelled else ""
        )
        if not n and self.trust.grade == "no":
            return f"The model doubts no label, but is no guide here: use spot_check.csv{also}."
        if not n:
            return f"No label is in doubt: each has a confidence of at least {DOUBTFUL:.0%}{also}."
        why = f"a confidence below {DOUBTFUL:.0%}"
        if self.only_ratings_agree:
            why += " in the exact value"
        if self.doubtful["confidence"].isna().any():
            why += ", or one answer that nothing has checked"
        return (
            f"{n:,} of {count(len(self.items), 'item')} {'has' if n == 1 else 'have'} {why}{also}. "
            f"relabel.csv lists {'it' if n == 1 else 'them, the most doubtful first'}."
        )

    def next_round(self) -> str:
        """What the budget should buy. With none given, the example is an answer a doubtful item."""
        if not self.n_more.any():
            return "Every item has a gold label, so there is nothing to ask."
        said = f"{count(int(self.n_more.sum()), 'more answer')}, on "
        said += f"{count(int(np.count_nonzero(self.n_more)), 'item')}, "
        gain = forecast(self.model.confidence_, self.answers.per_item, self.n_more)
        is_unsure = self.doubts and self.needs_spot_check
        if not self.is_measured or is_unsure or self.only_ratings_agree:
            said += "would bring a gain that cannot be forecast from these answers."
        elif gain < 1:
            said += "may well put no more labels right."
        else:
            said += (
                f"should put roughly {_roughly(gain)} more of the {len(self.items):,} labels right "
                f"(likely {_roughly(gain / FORECAST_RANGE)} to {_roughly(gain * FORECAST_RANGE)})."
            )
        if self.answers.anonymous or self.model.groups_:
            return said
        best = self.annotators.iloc[self.to_ask]
        if not (best["advice"] == "keep").any():
            return f"{said} No annotator is yet known to be good."
        return f"{said} Ask the best annotators first{_named(best['annotator'][:MOST_NAMED])}."

    def details(self) -> list[str]:
        """What else bears on trust."""
        said = []
        if gold := self.model.gold_accuracy_:
            right, low, high = map(percent, gold)
            said.append(
                f"On the random items that you labelled, the crowd's label was right {right} of "
                f"the time (95% interval {low} to {high})."
            )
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
        items = self.items.reset_index(drop=True)
        order = np.argsort(self.model.confidence_.round(9), kind="stable")
        return items.iloc[order].dropna(subset="label")

    @cached_property
    def doubtful(self) -> pd.DataFrame:
        """Those whose confidence is low, or is not known."""
        return self.by_doubt[~(self.by_doubt["confidence"] >= DOUBTFUL)]

    @cached_property
    def inferred(self) -> pd.DataFrame:
        """The items without gold, by their position."""
        items = self.items.reset_index(drop=True)
        return items[~items["gold"]] if "gold" in items else items

    @property
    def is_measured(self) -> bool:
        """Whether most labels have a confidence."""
        return self.inferred.dropna(subset="label")["confidence"].notna().mean() >= 0.5

    @cached_property
    def has_texts(self) -> bool:
        texts = self.items.get("text")
        return texts is not None and (texts.notna() & (texts != self.items["item"])).any()

    @cached_property
    def n_more(self) -> np.ndarray:
        budget = self.budget or min(len(self.doubtful) or len(self.items), MAX_BUDGET)
        room = np.zeros(len(self.items), dtype=int)
        room[self.inferred.index] = budget
        return plan(self.model.confidence_, self.answers.per_item, budget, room)

    @cached_property
    def to_ask(self) -> np.ndarray:
        """The positions of the annotators who may have more work, the best first."""
        ranked = rank_annotators(self.model)
        return ranked[(self.annotators["advice"] != "drop").to_numpy()[ranked]]

    @property
    def n_unjudged(self) -> int:
        """Those who are marked review only because too few of their answers could be checked."""
        return int(self.annotators["reason"].str.startswith(UNCHECKED).sum())

    @property
    def n_to_review(self) -> int:
        return int((self.annotators["advice"] == "review").sum()) - self.n_unjudged

    @cached_property
    def to_drop(self) -> pd.DataFrame:
        """The busiest first."""
        advised = self.annotators[self.annotators["advice"] == "drop"]
        return advised.sort_values("n_answers", ascending=False, kind="stable")

    @cached_property
    def agreement(self) -> dict[str, pd.Series]:
        """The rows of `table_agreement`, and "rating_alpha" if the labels may be ratings."""
        if self.answers.per_item.max() < 2:
            return {}
        rows = dict(table_agreement(self.answers).iterrows())
        if self.answers.anonymous:
            del rows["cohen_kappa"]
        if may_be_ratings(self.answers):
            nameless = replace(self.answers, anonymous=True)  # spares the slow Cohen's κ
            table = table_agreement(nameless, level=self.rating_level)
            rows["rating_alpha"] = table.loc["krippendorff_alpha"]
        return rows

    @property
    def alpha(self) -> float:
        return self._measured("krippendorff_alpha")

    @property
    def rating_alpha(self) -> float:
        return self._measured("rating_alpha")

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
        return self.model.warnings_ + self.doubts[len(self.model.doubts_) :]

    @property
    def doubts(self) -> list[str]:
        if self.model.doubts_ or self.with_everyone is None or not self.with_everyone.doubts_:
            return self.model.doubts_
        return [HIDDEN_DOUBT]

    def _measured(self, name: str) -> float:
        return self.agreement[name]["value"] if name in self.agreement else np.nan


def _named(annotators: pd.Series) -> str:
    """The first few names in brackets, unless they are too long for a sentence."""
    names = ", ".join(annotators[:MOST_NAMED].map(short))
    names += f" and {len(annotators) - MOST_NAMED:,} more" if len(annotators) > MOST_NAMED else ""
    return f" ({names})" if len(names) <= LONGEST_NAMING else ""


def _roughly(number: float) -> str:
    """A whole number with at most two significant digits."""
    return f"{float(f'{number:.2g}'):,.0f}"
