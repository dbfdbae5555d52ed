import numpy as np

from malr_utils.features.text import lsa_features, stem_counter, stems


def test_lsa_matches_a_dense_svd_of_the_training_sentences_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("MALR_DATA", str(tmp_path))
    rng, words = np.random.default_rng(0), [a + b + "x" for a in "bcdfgh" for b in "aeiou"]
    train, test = ([" ".join(rng.choice(words, 8)) for _ in range(n)] for n in (40, 9))
    counter = stem_counter().fit(train)
    directions = np.linalg.svd(counter.transform(train).toarray())[2][:5].T
    for ours, sentences in zip(lsa_features(train, test, 5), (train, test), strict=True):
        np.testing.assert_allclose(
            abs(ours), abs(counter.transform(sentences) @ directions), atol=1e-9
        )


def test_stems():
    assert stems("The ponies were running, a lot!") == ["poni", "run", "lot"]
