"""Features of users' texts."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import FeatureUnion, make_union


def tfidf() -> FeatureUnion:
    """Word 1–2-grams and character 2–5-grams. It needs no stop list, so any language will do."""
    common = {"sublinear_tf": True, "max_features": 50_000}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **common),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **common),
    )
