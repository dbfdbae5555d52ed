"""What the sequence models share: features in, and a tagger, a consensus and annotators out."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from malr_crowd.agreement.bootstrap import ratio
from malr_crowd.sequences.chain import Chain
from malr_crowd.sequences.crf import CRF, bio_moves
from malr_crowd.sequences.features import token_features
from malr_crowd.tagging.text import Sentences, TaggedText, by_sentence, sentence_lengths

LIMITS = {  # each parameter's smallest and largest value
    "prior_sd": (1e-6, 1e6),
    "em_prior_sd": (1e-6, 1e6),
    "correlation": (0, 1),
    "n_rounds": (1, 10_000),
}


class SequenceModel(BaseEstimator, ABC):
    """A CRF tagger learnt from several annotators' tags. Attributes after `fit`:

    classes_ : O, and B- and I- for each entity type.
    consensus_ : the best tags for each training sentence, as valid BIO.
    annotators_ : a DataFrame by annotator. Accuracy (by token), and precision, recall and F1
        (by exact span), are measured against the consensus.
    """

    prior_sd: float

    @abstractmethod
    def _learn(self, text: TaggedText, X: sparse.csr_array, chain: Chain) -> np.ndarray:
        """Fit `crf_`, and return each token's consensus class."""

    def fit(self, text: TaggedText, y: None = None) -> Self:
        """Learn from what `read_conll` or `TaggedText.from_tags` returns."""
        for name, value in self.get_params().items():
            low, high = LIMITS.get(name, (0, 1))
            if not isinstance(value, Real) or not low <= float(value) <= high:
                raise ValueError(f"{name} must lie between {low:g} and {high:g}, not {value!r}.")
        if not isinstance(text, TaggedText) or y is not None:
            raise ValueError("fit takes one argument, from read_conll or TaggedText.from_tags.")
        if not len(text.entities()):
            raise ValueError("Every tag is O: with only one class there is nothing to learn.")
        text = text.to_bio()
        self.classes_ = text.answers.classes
        # In a large text most features occur once, and cost more time than they are worth.
        least = 2 if len(text.answers) > 10_000 else 1
        self.vectorizer_ = CountVectorizer(analyzer=list, min_df=least, dtype=float)
        X = sparse.csr_array(self.vectorizer_.fit_transform(token_features(text.sentences)))
        self.crf_ = CRF(X.shape[1], bio_moves(len(self.classes_)), self.prior_sd)
        with threadpool_limits(1):  # the products are many and small, so threads only wait
            consensus = self._learn(text, X, Chain(text.lengths))
        self.consensus_ = by_sentence(self.classes_[consensus], text.lengths)
        self.annotators_ = self._describe_annotators(text, consensus)
        return self

    def predict(self, sentences: Sentences) -> list[list[str]]:
        """The tags of new sentences, each a list of tokens."""
        check_is_fitted(self)
        lengths = sentence_lengths(sentences)
        if not lengths.any():
            return [[] for _ in lengths]
        X = self.vectorizer_.transform(token_features(sentences))
        return by_sentence(self.classes_[Chain(lengths).viterbi(*self.crf_.scores(X))], lengths)

    def _describe_annotators(self, text: TaggedText, consensus: np.ndarray) -> pd.DataFrame:
        answers, theirs = text.answers, text.entities()
        agreed = TaggedText.from_tags(text.sentences, {0: self.consensus_}).entities()
        right = theirs.merge(agreed[["start", "end", "type"]])
        n_right, n_given = (
            np.bincount(table["annotator"], minlength=len(answers.annotators))
            for table in (right, theirs)
        )
        n_agreed = answers.sum_by_annotator(np.isin(answers.item, agreed["start"]))
        sentences = pd.Series(text.sentence).groupby(answers.annotator).nunique()
        columns = {
            "n_sentences": sentences.reindex(range(len(n_given)), fill_value=0).to_numpy(),
            "n_answers": answers.per_annotator,
            "accuracy": answers.mean_by_annotator(consensus[answers.item] == answers.label),
            "precision": ratio(n_right, n_given),
            "recall": ratio(n_right, n_agreed),
            "f1": ratio(2 * n_right, n_given + n_agreed),
        }
        return pd.DataFrame(columns, answers.annotators)
