"""The whole job in one object: from raw texts and a crowd's answers to labels for new items."""

import warnings
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.gold import Gold, match_gold
from malr_crowd.labelling import saved
from malr_crowd.labelling.encoder import Encoder
from malr_crowd.labelling.inputs import (
    Columns,
    Given,
    Items,
    Words,
    as_items,
    batches,
    index_of,
)
from malr_crowd.readers.truth import left_out, truth_columns
from malr_utils.models import checks
from malr_utils.models.checks import Classes, Labels, Seed
from malr_utils.models.interface import share_predicted, sort_order, top_declared
from malr_utils.tabular import locate

KINDS: dict[str, type[Words | Columns | Encoder]] = {
    Words.kind: Words,
    Columns.kind: Columns,
    Encoder.kind: Encoder,
}
MAX_REPEATS = 0.2  # the share of the texts that may repeat an earlier one without a caveat
BATCH = 5_000  # items whose features are in memory at once


class Labeller(ClassifierMixin, BaseEstimator):
    """Learns from a crowd's answers to label new texts, or new rows of numbers.

    Parameters
    ----------
    embed : a sentence encoder's name on Hugging Face, or its folder. By default texts get TF-IDF.
    classes, random_state, verbose : as in `CrowdClassifier`.

    Attributes after `fit` or `load`:

    classes_ : the class names, sorted, as are `predict_proba`'s columns.
    class_order_ : the same names as declared. A tie goes to the first of them.
    unseen_accuracy_ : the share of new items that it should get right, estimated without gold.
    baseline_accuracy_ : the same for always guessing the commonest class.
    n_items_, n_single_ : how many answered items it learnt from, and how many had one answer.
    n_repeats_ : how many of their texts repeat an earlier one.
    text_column_ : the name of the Series of texts that it learnt from, or None.
    model_ : the `CrowdClassifier`, with the consensus and the annotators. It is not saved.
    """

    def __init__(
        self,
        *,
        embed: str | Path | None = None,
        classes: Classes = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.embed = embed
        self.classes = classes
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Given, y: Labels, gold: Gold = None, sample: ArrayLike | None = None) -> Self:
        """`X` is texts or a table of numbers. `y` follows its rows, as for the other models."""
        items = as_items(X)
        answers = checks.check_training_answers(y, items, items.shape[0], self.classes)
        n_classes = len(answers.classes)
        if isinstance(items, pd.DataFrame) and (leaks := truth_columns(items, n_classes)):
            warnings.warn(left_out(leaks), stacklevel=2)
            items = items.drop(columns=leaks)
        inputs, answered = self._new_inputs(items), answers.per_item > 0
        features = inputs.fit_transform(items)
        model = CrowdClassifier(
            classes=self.classes, random_state=self.random_state, verbose=self.verbose
        ).fit(features, answers, gold, sample)
        if not answered.all():
            if isinstance(inputs, Columns):
                inputs.keep_range(features[answered])
            has_gold = match_gold(answers.with_classes(model.classes_), gold).label >= 0
            _unlabel(model, (inputs.objections(items, features) != "") & ~answered & ~has_gold)
        self.model_, self.inputs_ = model, inputs
        self.classes_, self.class_order_ = model.classes_, model.class_order_
        self.coef_, self.intercept_ = model.coef_, model.intercept_
        self.shares_ = model.consensus_proba_[answered].mean(axis=0)
        self.n_items_ = int(np.count_nonzero(answers.per_item))
        self.n_single_ = int(np.count_nonzero(answers.per_item == 1))
        self.n_repeats_ = _count_repeats(items, answered)
        self.unseen_accuracy_ = model.unseen_accuracy_
        self.baseline_accuracy_ = model.baseline_accuracy_
        is_named = isinstance(items, pd.Series) and items.name is not None
        self.text_column_ = str(items.name) if is_named else None
        return self

    def _new_inputs(self, items: Items) -> Words | Columns | Encoder:
        if not isinstance(items, pd.Series):
            if self.embed is not None:
                raise ValueError("An encoder needs texts, but X is a table of numbers.")
            return Columns()
        if (items == "").all():
            raise ValueError("X holds no text: every item is blank.")
        return Words(self.verbose) if self.embed is None else Encoder(self.embed, self.verbose)

    def predict_proba(self, X: Given) -> np.ndarray:
        """Items × classes. Of the labels given with a probability of 0.8, about 80% are right.

        An item that gives no evidence, such as a blank text, gets the classes' shares.
        """
        return self._judge(as_items(X))[0]

    def predict(self, X: Given) -> np.ndarray:
        """Each item's label, or None if it gives no evidence. `label` says why."""
        return self._labels(*self._judge(as_items(X)))

    def label(self, X: Given) -> pd.DataFrame:
        """What `malr predict` writes: item, label, confidence, `p_CLASS` for each class, reason."""
        items = as_items(X)
        proba, reasons = self._judge(items)
        table = {"item": index_of(items), "label": self._labels(proba, reasons)}
        proba[reasons != ""] = np.nan
        table["confidence"] = proba.max(axis=1)
        for column in locate(self.class_order_, self.classes_):
            table[f"p_{self.classes_[column]}"] = proba[:, column]
        return pd.DataFrame(table | {"reason": reasons})

    def score(self, X: Given, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the answers in `y` that are predicted: for true labels, the accuracy."""
        items = as_items(X)
        proba, reasons = self._judge(items)
        no_class = len(self.classes_)
        predicted = np.where(reasons == "", self._top_class(proba), no_class)
        answers = checks.check_answers(y, items, len(predicted), self.classes_)
        return share_predicted(answers, predicted[answers.item], self.classes_, sample_weight)

    def _judge(self, items: Items) -> tuple[np.ndarray, np.ndarray]:
        """Each item's probabilities, and why it should have no label, or else ""."""
        check_is_fitted(self)
        if items.shape[0] and isinstance(items, pd.Series) == isinstance(self.inputs_, Columns):
            wanted = "a table of numbers" if isinstance(items, pd.Series) else "one column of texts"
            raise ValueError(f"This model was fitted on {wanted}, and new items must be the same.")
        scores, objections = [np.empty((0, len(self.classes_)))], [np.empty(0, object)]
        for batch in batches(items, BATCH):
            features = self.inputs_.transform(batch)
            scores.append(features @ self.coef_.T + self.intercept_)
            objections.append(self.inputs_.objections(batch, features))
        proba, reasons = np.vstack(scores), np.concatenate(objections)
        proba = softmax(proba, axis=1) if len(proba) else proba
        proba[reasons != ""] = self.shares_
        return proba, reasons

    def _labels(self, proba: np.ndarray, reasons: np.ndarray) -> np.ndarray:
        labels = self.classes_[self._top_class(proba)]
        return np.where(reasons == "", labels, np.array(None)) if any(reasons) else labels

    def _top_class(self, proba: np.ndarray) -> np.ndarray:
        return top_declared(proba, sort_order(self.class_order_))

    def _sort_classes(self) -> None:
        """From the declared order, which is the saved file's, to the one that scorers assume."""
        order = sort_order(self.classes_)
        self.class_order_ = self.classes_
        for name in "classes_", "coef_", "intercept_", "shares_":
            setattr(self, name, getattr(self, name)[order])

    def describe(self) -> str:
        """In a sentence or two, how far its labels for new items can be trusted."""
        check_is_fitted(self)
        unseen, baseline = self.unseen_accuracy_, self.baseline_accuracy_
        luck = 2 * np.sqrt(baseline * (1 - baseline) / self.n_items_)  # two standard errors
        sentences = [
            f"The classifier should label about {min(unseen, 0.99):.0%} of new items rightly; "
            f"always guessing the commonest class would get {min(baseline, 0.99):.0%}."
        ]
        if unseen < baseline + luck:
            sentences.append("It is not clearly better than that guess.")
        elif self.n_single_ > self.n_items_ / 2:
            sentences.append(
                "Most items had a single answer, whose mistakes cannot be told from the "
                "classifier's, so the true figure may be far from this."
            )
        if self.n_repeats_ > MAX_REPEATS * self.n_items_:  # a double was learnt: no true test
            sentences.append(
                f"{self.n_repeats_:,} of the {self.n_items_:,} texts repeat an earlier one, so on "
                "texts that it has not met it may do far worse."
            )
        return " ".join(sentences)

    def save(self, path: str | Path) -> None:
        """Write `malr_model.npz` in the folder `path`, or else the `.npz` file that it names."""
        check_is_fitted(self)
        declared = locate(self.class_order_, self.classes_)
        fields = {
            "classes": pd.Series(self.class_order_).infer_objects().tolist(),
            "features": self.inputs_.kind,
            "text_column": self.text_column_,
            "n_items": self.n_items_,
            "n_single": self.n_single_,
            "n_repeats": self.n_repeats_,
            "unseen_accuracy": float(self.unseen_accuracy_),
            "baseline_accuracy": float(self.baseline_accuracy_),
            "coef": self.coef_[declared],
            "intercept": self.intercept_[declared],
            "shares": self.shares_[declared],
        }
        saved.write(saved.locate(path), fields | self.inputs_.fields())

    @classmethod
    def load(
        cls, path: str | Path, *, embed: str | Path | None = None, verbose: bool = False
    ) -> Self:
        """What `save` or `malr fit` wrote. `embed` says where its encoder is, if that has moved."""
        file, self = saved.locate(path), cls(verbose=verbose)
        fields = saved.read(file)
        if fields.get("kind") == saved.TAGGER:
            raise ValueError(f"The model in {path} tags spans within texts, and labels no items.")
        if embed is not None:
            if "encoder" not in fields:
                raise ValueError(f"The model in {path} was fitted without an encoder.")
            fields["encoder"] = embed
        with saved.blaming(file):
            saved.require(fields["features"] in KINDS, "its kind of features is unknown")
            self.inputs_ = KINDS[fields["features"]].from_fields(fields)
            classes = saved.names(fields["classes"], "classes", (str, int, float))
            self.classes_ = pd.Index(classes).to_numpy()
            self.coef_ = saved.numbers(fields, "coef", len(classes), self.inputs_.width)
            self.intercept_ = saved.numbers(fields, "intercept", len(classes))
            self.shares_ = saved.numbers(fields, "shares", len(classes))
            self.n_items_, self.n_single_ = max(int(fields["n_items"]), 1), int(fields["n_single"])
            self.n_repeats_ = int(fields["n_repeats"])
            self.unseen_accuracy_ = float(fields["unseen_accuracy"])
            self.baseline_accuracy_ = float(fields["baseline_accuracy"])
            self.text_column_ = fields["text_column"] and str(fields["text_column"])
        self._sort_classes()
        if isinstance(self.inputs_, Encoder):
            self.embed, self.inputs_.verbose = self.inputs_.name, verbose
        return self


def _unlabel(model: CrowdClassifier, rows: np.ndarray) -> None:
    """As the model itself leaves an item with neither answers nor features."""
    if rows.any():
        model.consensus_ = np.where(rows, None, model.consensus_.astype(object))
        model.consensus_proba_[rows] = model.confidence_[rows] = np.nan


def _count_repeats(items: Items, answered: np.ndarray) -> int:
    if not isinstance(items, pd.Series):
        return 0
    return int(items[answered & (items != "").to_numpy()].duplicated().sum())
