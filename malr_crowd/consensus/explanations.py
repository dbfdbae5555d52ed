"""The model, fitted once for each way to read the answers: two, if two groups are at odds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.confidence import Softening, measure_sharing, soften
from malr_crowd.consensus.constant import find_constant
from malr_crowd.consensus.gold import Truth, gold_evidence
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.groups import Split, find_split
from malr_crowd.consensus.model import Evidence, Explanation, fit_model
from malr_utils.answers import Answers
from malr_utils.softmax import normalise, safe_log

SETTLED = 0.95  # a side that is so likely to be right is taken to be
MAX_SPLITS = 10  # each takes a search of its own
LONE_DOUBT = 0.2  # a lone answer starts short of certain, or features could never correct it


@dataclass(frozen=True)
class Explanations:
    fits: list[Explanation]  # the likeliest first
    weights: list[float]
    constant: np.ndarray  # for each annotator: whether they were set aside
    settled: list[Split]
    open: Split | None  # the one that makes two fits
    sharing: float
    scale: Scale | None
    features: Evidence = 0

    @property
    def best(self) -> Explanation:
        return self.fits[0]

    @property
    def twins(self) -> list[np.ndarray]:
        """The groups that count as one because they are near copies."""
        return [s.group for s in self.settled if s.kind == "copies" and s.chance > 0.5]

    def mean(self, by_fit: list[np.ndarray]) -> np.ndarray:
        return by_fit[0] if len(by_fit) == 1 else np.average(by_fit, axis=0, weights=self.weights)

    def softened(self, by: Softening) -> list[np.ndarray]:
        """For each fit, items × classes."""
        return [soften(fit, self.sharing, self.features, by) for fit in self.fits]

    def proba(self, by: Softening) -> np.ndarray:
        return self.mean(self.softened(by))

    def taught_by(self, features: np.ndarray, truth: Truth) -> Self:
        """Fitted again, with the `features`' log-likelihood as a witness to who erred."""
        fits = []
        for ballot in (fit.ballot for fit in self.fits):
            doubt = LONE_DOUBT * (ballot.per_item == 1)[:, None] * ballot.shares.mean(axis=0)
            start = normalise(safe_log(ballot.shares + doubt) + features)[0]
            fits.append(fit_model(ballot, start, _taught(truth, start) + features, self.scale))
        return replace(self, fits=fits)


def explain_crowd(given: Answers, truth: Truth, scale: Scale | None) -> Explanations:
    ballot = Ballot.of(given)
    constant = find_constant(ballot, scale)
    ballot = unexplained = ballot.without(constant)
    settled: list[Split] = []
    readings, still_open = [(1.0, ballot)], None
    while len(settled) < MAX_SPLITS and (split := find_split(unexplained, truth.label)):
        ballot, group_is_wrong = readings[0][1], split.chance >= 0.5
        likelier = split.reading(ballot, group_is_wrong)
        chance = max(split.chance, 1 - split.chance)
        if chance < SETTLED:
            other = split.reading(ballot, not group_is_wrong)
            readings, still_open = [(chance, likelier), (1 - chance, other)], split
            break
        readings = [(1.0, likelier)]
        settled.append(split)
        unexplained = unexplained.without(split.group if group_is_wrong else split.rest)

    fits = [fit_model(b, b.shares, _taught(truth, b.shares), scale) for _, b in readings]
    # Groups share mistakes, and so do all who grade an item that lies between two grades.
    sharing = measure_sharing(fits[0]) if scale is None and not still_open else 1.0
    weights = [weight for weight, _ in readings]
    return Explanations(fits, weights, constant, settled, still_open, sharing, scale)


def _taught(truth: Truth, start: np.ndarray) -> np.ndarray:
    return gold_evidence(truth.to_learn_from(start), start.shape[1])
