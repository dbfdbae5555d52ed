"""TF-IDF whose vocabulary is the same on every processor."""

from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from malr_crowd.labelling import text
from malr_crowd.labelling.text import StableTfidf, tfidf

TEXTS = [" ".join(f"w{n}" for n in row) for row in np.random.default_rng(0).zipf(1.2, (300, 8))]


def test_a_tie_at_the_cut_goes_to_the_first_terms():
    counts = Counter(" ".join(TEXTS).split())
    ranked = sorted(counts, key=lambda term: (-counts[term], term))
    assert counts[ranked[299]] == counts[ranked[300]]
    for texts in TEXTS, TEXTS[::-1]:
        terms = StableTfidf(max_features=300).fit(texts).get_feature_names_out()
        assert terms.tolist() == sorted(ranked[:300])


def test_with_every_term_known_the_features_are_scikit_learns(monkeypatch):
    monkeypatch.setattr(text, "TEXTS_AT_ONCE", 70)
    for _, ours in tfidf().transformer_list:
        ours.set_params(max_features=50).fit(TEXTS[:5])  # a refit forgets this
        features = ours.set_params(max_features=None, min_df=1).fit_transform(TEXTS)
        theirs = TfidfVectorizer(**ours.get_params())
        expected = theirs.fit_transform(TEXTS).toarray()
        np.testing.assert_allclose(features.toarray(), expected)
        np.testing.assert_allclose(ours.transform(TEXTS).toarray(), expected)


def test_a_term_needs_two_different_texts_or_a_stock_phrase():
    texts = ["aa bb", "aa cc", "AA  bb", *["no comment"] * 5, *["ring 555"] * 5]
    assert list(StableTfidf(min_df=2).fit(texts).vocabulary_) == ["aa", "comment", "no"]


def test_unknown_terms_dilute_the_known_ones_as_rare_terms_did_in_training():
    words = StableTfidf(max_features=2).fit(["aa", "aa bb", "aa cc"])
    features = words.transform(["aa", "aa bb", "aa cc", "aa new", "new", ""]).toarray()
    diluted = 1 / np.hypot(1, 1 + np.log(4 / 2))
    np.testing.assert_allclose(features[:, 0], [1, diluted, diluted, diluted, 0, 0])
    assert words.transform([""]).shape == (1, 2)
