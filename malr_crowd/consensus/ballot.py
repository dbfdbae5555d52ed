"""The answers as the model hears them: some not at all, and a group's as one voice."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from malr_crowd.consensus.arrays import as_shares
from malr_utils.answers import Answers


@dataclass(frozen=True)
class Ballot:
    """Answers with the same `voice` share one vote. A voice of -1 is not heard."""

    answers: Answers
    voice: np.ndarray  # for each answer

    @classmethod
    def of(cls, given: Answers) -> Self:
        """With a vote for each answer."""
        if given.anonymous:  # the placeholders mean nothing, so all answers are one person's
            nobody = np.zeros_like(given.annotator)
            given = replace(given, annotator=nobody, annotators=pd.RangeIndex(1))
        return cls(given, np.arange(given.n_answers))

    def without(self, annotators: np.ndarray) -> Self:
        """`annotators` is True for those who are not to be heard."""
        return replace(self, voice=np.where(annotators[self.answers.annotator], -1, self.voice))

    def as_one(self, joined: np.ndarray) -> Self:
        """The answers for which `joined` is True get one vote on each item, between them."""
        shared = self.voice.max() + 1 + self.answers.item
        return replace(self, voice=np.where(joined & (self.voice >= 0), shared, self.voice))

    @cached_property
    def weight(self) -> np.ndarray:
        """For each answer: its share of a vote."""
        return (self.voice >= 0) / np.bincount(self.voice + 1)[self.voice + 1]

    @cached_property
    def votes(self) -> np.ndarray:
        """Items × classes."""
        return self.answers.votes(self.weight)

    @cached_property
    def per_item(self) -> np.ndarray:
        """How many votes each item has."""
        return self.votes.sum(axis=1).round()

    @cached_property
    def shares(self) -> np.ndarray:
        """Items × classes: each item's shares of its votes, or with none, the whole crowd's."""
        return as_shares(np.where(self.per_item[:, None] > 0, self.votes, self.votes.sum(axis=0)))
