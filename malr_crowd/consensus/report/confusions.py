"""Which labels are answered as which. These are counts, so nothing is shown that did not happen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_utils.answers import Answers
from malr_utils.tabular import locate

CLASSES_SHOWN, CLASSES_SHOWN_ON_PHONE = 30, 10
N_PAIRS = 5
CLEAR = 0.7  # the probability from which the others' label is held against an answer


def against_others(model: CrowdClassifier, answers: Answers) -> pd.DataFrame:
    """Each answer beside its item's label without that answer, as positions in `class_order_`.

    The label is -1 where the rest leaves it unclear. Against the final labels, someone who worked
    alone would seem never to err, having set those labels.
    """
    without = locate(model.classes_, model.class_order_)[model.label_without_]
    label = np.where(model.confidence_without_ >= CLEAR, without, -1)
    answer = locate(answers.classes, model.class_order_)[answers.label]
    return pd.DataFrame(
        {"item": answers.item, "who": answers.annotator, "label": label, "answer": answer}
    )


@dataclass(frozen=True)
class Confusions:
    counts: np.ndarray  # the others' label × the answer

    @classmethod
    def of(cls, model: CrowdClassifier, answers: Answers) -> "Confusions":
        """Without those marked drop, whose guesses would fill every cell."""
        given, K = against_others(model, answers), len(model.classes_)
        dropped = (model.annotators_["advice"] == "drop").to_numpy()[answers.annotator]
        given = given[(given["label"] >= 0) & ~dropped]
        cell = given["label"].to_numpy() * K + given["answer"].to_numpy()
        return cls(np.bincount(cell, minlength=K**2).reshape(K, K))

    def most_confused(self, most: int) -> list[int]:
        """In the classes' order. They are taken pair by pair, so that the commonest pairs show."""
        classes = [k for pair in self._pairs(most**2) for k in pair]
        classes += np.argsort(-self.counts.sum(axis=1), kind="stable")[:most].tolist()
        return sorted(list(dict.fromkeys(classes))[:most])

    def rows(self, shown: list[int]) -> dict[int, np.ndarray]:
        """Each label's answers as shares. A label with no answers has no row."""
        totals = self.counts.sum(axis=1)
        return {k: self.counts[k, shown] / totals[k] for k in shown if totals[k]}

    def commonest(self) -> list[tuple[int, int, int, float]]:
        """The label, the other answer, how often, and that as a share of the label's answers."""
        totals = self.counts.sum(axis=1)
        pairs = self._pairs(N_PAIRS)
        return [(k, j, self.counts[k, j], self.counts[k, j] / totals[k]) for k, j in pairs]

    def _pairs(self, most: int) -> list[tuple[int, int]]:
        label, answer = np.nonzero(self.counts - np.diag(self.counts.diagonal()))
        top = np.argsort(-self.counts[label, answer], kind="stable")[:most]
        return list(zip(label[top].tolist(), answer[top].tolist(), strict=True))
