"""The model, fitted once for each way to explain the answers. Nearly always there is just one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.camps import Rival, find_rival
from malr_crowd.consensus.confidence import Opinion, Softening, measure_sharing, soften
from malr_crowd.consensus.gold import gold_evidence, to_learn_from
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.model import Explanation, Settings, fit_model, from_votes
from malr_utils.answers import Answers
from malr_utils.softmax import normalise, safe_log

LONE_DOUBT = 0.2  # a lone answer starts short of certain, or features could never correct it
NO_FEATURES = Opinion()


@dataclass(frozen=True)
class Explanations:
    fits: list[Explanation]  # the likeliest first
    weights: list[float]
    rival: Rival | None
    sharing: float
    scale: Scale | None
    settings: Settings
    features: Opinion = NO_FEATURES

    @property
    def best(self) -> Explanation:
        return self.fits[0]

    def proba(self, by: Softening) -> np.ndarray:
        """Items × classes: the explanations' softened probabilities, averaged."""
        softened = [soften(fit, self.sharing, self.features, by) for fit in self.fits]
        return np.average(softened, axis=0, weights=self.weights)

    def taught_by(self, features: np.ndarray, truth: np.ndarray) -> Self:
        """Fitted again, with the `features`' log-likelihood as a witness to who erred."""
        fits = []
        for fit in self.fits:
            doubt = LONE_DOUBT * (fit.answers.per_item == 1)[:, None] * fit.start.mean(axis=0)
            start = normalise(safe_log(fit.start + doubt) + features)[0]
            fits.append(_fit(fit.answers, start, truth, self.scale, self.settings, features))
        return replace(self, fits=fits)


def explain_crowd(
    ballot: Ballot, truth: np.ndarray, scale: Scale | None, settings: Settings
) -> Explanations:
    """`truth` is each item's gold class, or -1."""
    answers = ballot.answers
    voted, rival = from_votes(answers, answers.votes()), find_rival(answers, truth, scale)
    ways = [(1.0, answers, voted)]  # each one's weight, answers and start
    if rival is not None and rival.weight > 0:
        ways = [
            (1 - rival.weight, answers, voted),
            (rival.weight, answers, rival.start(answers, voted)),
        ]
    elif (copies := ballot.if_copies) is not None:  # experts or copies: nothing favours either
        ways.append((1.0, copies, from_votes(copies, copies.votes())))
    ways = sorted((way for way in ways if way[0] > 0), key=lambda way: -way[0])
    fits = [_fit(counted, start, truth, scale, settings) for _, counted, start in ways]
    weights = [way[0] for way in ways]
    # An item that lies between two grades misleads everyone alike, whatever the test finds.
    sharing = measure_sharing(fits[0]) if scale is None else 1.0
    return Explanations(fits, weights, rival, sharing, scale, settings)


def _fit(
    answers: Answers,
    start: np.ndarray,
    truth: np.ndarray,
    scale: Scale | None,
    settings: Settings,
    features: np.ndarray | float = 0,
) -> Explanation:
    evidence = gold_evidence(to_learn_from(truth, start), start.shape[1]) + features
    return fit_model(answers, start, evidence, scale, settings)
