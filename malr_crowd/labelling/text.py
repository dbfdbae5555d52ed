"""Features of users' texts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import FeatureUnion, make_union
from sklearn.preprocessing import normalize

TEXTS_AT_ONCE = 2_000  # texts whose counts are in memory at once
STOCK_PHRASE = 5  # so many copies of a text, such as "no comment", are no one person's words


@dataclass(frozen=True)
class Counts:
    """Texts × terms, kept as two factors because their product is ten times their size."""

    pieces: sparse.csr_array  # texts × pieces: their words, or else the terms themselves
    terms_of_piece: sparse.csr_array
    terms: np.ndarray  # sorted

    def batches(self) -> Iterator[tuple[slice, sparse.csr_array]]:
        for start in range(0, self.pieces.shape[0], TEXTS_AT_ONCE):
            rows = slice(start, start + TEXTS_AT_ONCE)
            yield rows, sparse.csr_array(self.pieces[rows] @ self.terms_of_piece).sorted_indices()


class StableTfidf(TfidfVectorizer):
    """scikit-learn's TF-IDF, with three changes.

    Among equally common terms, `max_features` keeps the first in order. scikit-learn leaves that
    tie to an unstable sort, whose result depends on the processor.

    Unknown terms count toward a text's length. Otherwise the known words of a new text would
    weigh more than in training, and the stranger the text, the surer its label would seem.

    `min_df` counts different texts, so a message that was sent twice cannot vouch for itself.
    """

    def fit(self, raw_documents: Iterable[str], y: None = None) -> Self:
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: None = None) -> sparse.csr_array:
        texts = list(raw_documents)
        self.choose_terms(counts := self.count(texts), texts)
        return stacked(self.weigh(counts))

    def transform(self, raw_documents: Iterable[str]) -> sparse.csr_array:
        # One more text, because CountVectorizer refuses texts that are all blank.
        return stacked(self.weigh(self.count([*raw_documents, "filler"])))[:-1]

    def choose_terms(self, counts: Counts, texts: Iterable[str]) -> None:
        sources = _sources(texts)
        totals, n_texts_with, n_sources = np.zeros((3, len(counts.terms)))
        for rows, batch in counts.batches():
            totals += batch.sum(axis=0)
            n_texts_with += batch.sign().sum(axis=0)
            n_sources += sources[rows] @ batch.sign()
        commonest = np.argsort(-totals, kind="stable")
        kept = np.sort(commonest[n_sources[commonest] >= self.min_df][: self.max_features])
        idf = 1 + np.log((1 + len(sources)) / (1 + n_texts_with[kept]))
        self.set_terms(counts.terms[kept], idf)

    def set_terms(self, terms: Iterable[str], idf: np.ndarray) -> None:
        """All that fitting learns: the term of each column, and its weight."""
        self.vocabulary_ = {term: column for column, term in enumerate(terms)}
        self.idf_ = idf

    def count(self, texts: Iterable[str]) -> Counts:
        counter = CountVectorizer(analyzer=self.build_analyzer(), dtype=float)
        if self.analyzer == "char_wb":  # such terms stay within a word, so cut each word once
            words = CountVectorizer(analyzer=str.split, dtype=float)
            pieces = words.fit_transform(texts)
            terms_of_piece = counter.fit_transform(words.get_feature_names_out())
        else:
            pieces = counter.fit_transform(texts)
            terms_of_piece = sparse.eye_array(pieces.shape[1], format="csr")
        return Counts(sparse.csr_array(pieces), terms_of_piece, counter.get_feature_names_out())

    def weigh(self, counts: Counts) -> Iterator[sparse.csr_array]:
        """The features, a batch of texts at a time."""
        column_of = np.array([self.vocabulary_.get(term, -1) for term in counts.terms])
        idf = np.append(self.idf_, self.idf_.max(initial=1))  # an unknown term is as rare as any
        for _, batch in counts.batches():
            column = column_of[batch.indices]
            batch.data = (1 + np.log(batch.data) if self.sublinear_tf else batch.data) * idf[column]
            values, known = normalize(batch, copy=False).data, column >= 0
            row_starts = np.append(0, known.cumsum())[batch.indptr]
            entries = values[known], column[known], row_starts
            yield sparse.csr_array(entries, shape=(batch.shape[0], len(self.idf_)))


def stacked(batches: Iterable[sparse.csr_array]) -> sparse.csr_array:
    """`sparse.vstack`, without holding the batches and the whole at once."""
    values, columns, lengths = bytearray(), bytearray(), []
    for batch in batches:
        values += batch.data.tobytes()
        columns += batch.indices.astype(np.int32).tobytes()
        lengths.append(np.diff(batch.indptr))
    row_starts = np.append(0, np.concatenate(lengths).cumsum())
    if row_starts[-1] < 2**31:  # or scipy would widen the columns' numbers to match
        row_starts = row_starts.astype(np.int32)
    entries = np.frombuffer(values), np.frombuffer(columns, np.int32), row_starts
    return sparse.csr_array(entries, shape=(len(row_starts) - 1, batch.shape[1]))


def _sources(texts: Iterable[str]) -> np.ndarray:
    """What each text counts toward `min_df`. Its copies share 1, unless it is a stock phrase."""
    plain = [" ".join(text.lower().split()) for text in texts]
    copies, sources = Counter(plain), np.zeros(len(plain))
    for row, text in enumerate(plain):
        if n := copies.pop(text, 0):
            sources[row] = n if n >= STOCK_PHRASE and not re.search(r"[\d@]", text) else 1
    return sources


def tfidf() -> FeatureUnion:
    """Word 1–2-grams and character 2–5-grams. It needs no stop list, so any language will do.

    A term that one text alone has is left out: it may be someone's name or telephone number.
    """
    common = {"sublinear_tf": True, "max_features": 50_000, "min_df": 2}
    return make_union(
        StableTfidf(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **common),
        StableTfidf(analyzer="char_wb", ngram_range=(2, 5), **common),
    )
