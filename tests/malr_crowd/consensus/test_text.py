"""TF-IDF whose vocabulary is the same on every processor."""

from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from malr_crowd.consensus.text import StableTfidf, tfidf

TEXTS = [" ".join(f"w{n}" for n in row) for row in np.random.default_rng(0).zipf(1.2, (300, 8))]


def test_a_tie_at_the_cut_goes_to_the_first_terms():
    counts = Counter(" ".join(TEXTS).split())
    ranked = sorted(counts, key=lambda term: (-counts[term], term))
    assert counts[ranked[299]] == counts[ranked[300]]
    for texts in TEXTS, TEXTS[::-1]:
        terms = StableTfidf(max_features=300).fit(texts).get_feature_names_out()
        assert terms.tolist() == sorted(ranked[:300])


def test_the_features_are_scikit_learns_for_the_same_terms():
    for _, ours in tfidf().transformer_list:
        ours.set_params(max_features=50).fit(TEXTS[:5])  # a refit forgets this
        features = ours.set_params(max_features=200).fit_transform(TEXTS)
        theirs = TfidfVectorizer(**ours.get_params() | {"vocabulary": ours.vocabulary_})
        expected = theirs.fit_transform(TEXTS).toarray()
        np.testing.assert_allclose(features.toarray(), expected)
        np.testing.assert_allclose(ours.transform(TEXTS).toarray(), expected)
