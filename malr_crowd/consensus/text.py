"""Features of users' texts."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import FeatureUnion, make_union


class StableTfidf(TfidfVectorizer):
    """Keeps the `max_features` commonest terms, and among equally common ones the first in order.

    scikit-learn leaves that tie to an unstable sort, whose result depends on the processor.
    """

    def fit(self, raw_documents: Iterable[str], y: None = None) -> Self:
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: None = None) -> sparse.csr_array:
        counter = CountVectorizer(analyzer=self.build_analyzer())
        counts = counter.fit_transform(raw_documents)  # its columns are in sorted order
        commonest = np.argsort(-np.ravel(counts.sum(axis=0)), kind="stable")[: self.max_features]
        kept = np.sort(commonest)
        weigher = TfidfTransformer(sublinear_tf=self.sublinear_tf)
        features = weigher.fit_transform(counts[:, kept])
        self.set_terms(counter.get_feature_names_out()[kept], weigher.idf_)
        return features

    def set_terms(self, terms: Iterable[str], idf: np.ndarray) -> None:
        """All that fitting learns: the term of each column, and its weight."""
        self.vocabulary_ = {term: column for column, term in enumerate(terms)}
        self.idf_ = idf


def tfidf() -> FeatureUnion:
    """Word 1–2-grams and character 2–5-grams. It needs no stop list, so any language will do."""
    common = {"sublinear_tf": True, "max_features": 50_000}
    return make_union(
        StableTfidf(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **common),
        StableTfidf(analyzer="char_wb", ngram_range=(2, 5), **common),
    )
