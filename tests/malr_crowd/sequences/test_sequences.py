import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from malr_crowd.sequences import MACRF, LatentTruthCRF, MajorityVoteCRF, TaggedText, span_scores
from malr_crowd.sequences.chain import Chain
from malr_crowd.sequences.crf import CRF, bio_moves
from malr_crowd.sequences.models import count_moves
from malr_crowd.studies.sequences import tractability
from malr_crowd.tagging.datasets import STRAY_TAG, align, load_ner
from malr_utils import results

MODELS = [MajorityVoteCRF, MACRF, LatentTruthCRF]


def enumerate_paths(unary, move):
    """Every tag sequence, and its score."""
    T, K = unary.shape
    paths = list(product(range(K), repeat=T))
    scores = [
        sum(unary[t, y[t]] + move[y[t - 1] if t else K, y[t]] for t in range(T)) for y in paths
    ]
    return paths, np.array(scores, dtype=float)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=5), st.integers(0, 10**6), st.booleans())
def test_the_chain_matches_enumeration(lengths, seed, bio):
    rng, chain = np.random.default_rng(seed), Chain(np.array(lengths))
    unary, weight = 3 * rng.normal(size=(sum(lengths), 3)), rng.random(len(lengths))
    move = rng.normal(size=(4, 3)) + (bio_moves(3) if bio else 0)
    tags, moves, log_z, best = np.zeros_like(unary), np.zeros_like(move), [], []
    for n, start in enumerate(np.cumsum(lengths) - lengths):
        paths, scores = enumerate_paths(unary[start : start + lengths[n]], move)
        log_z.append(logsumexp(scores))
        best += paths[scores.argmax()]
        for y, p in zip(paths, weight[n] * np.exp(scores - log_z[-1]), strict=True):
            for t in range(lengths[n]):
                tags[start + t, y[t]] += p
                moves[y[t - 1] if t else 3, y[t]] += p
    ours = chain.forward_backward(unary, move, weight)
    for value, expected in zip(ours, (tags, moves, log_z), strict=True):
        np.testing.assert_allclose(value, expected, atol=1e-10)
    assert chain.viterbi(unary, move).tolist() == best


def test_overwhelming_evidence_on_a_long_sentence_stays_finite():
    unary = 1e4 * np.random.default_rng(0).normal(size=(2000, 5))
    proba, _, _ = Chain(np.array([2000])).forward_backward(unary, bio_moves(5))
    np.testing.assert_allclose(proba.sum(axis=1), 1)


def test_the_loss_matches_enumeration_and_its_gradient_finite_differences():
    rng, chain, crf = np.random.default_rng(0), Chain(np.array([3])), CRF(4, bio_moves(3), 1.5)
    X, start = sparse.csr_array(rng.random((3, 4))), rng.normal(size=24)
    answers = {(1, 2, 0): 0.3, (0, 0, 1): 1.4}  # two weighted answers for one sentence
    tags = sum(w * np.eye(3)[list(y)] for y, w in answers.items())
    moves = sum(
        count_moves(np.array(y), chain.position > 0, [w] * 3, 3) for y, w in answers.items()
    )

    def loss(point):
        crf.weights = point.reshape(8, 3)
        return crf.loss(X, chain, tags, moves)

    value, gradient = loss(start)
    paths, scores = enumerate_paths(*crf.scores(X))
    fit = sum(w * (scores[paths.index(y)] - logsumexp(scores)) for y, w in answers.items())
    assert value == pytest.approx(start @ start / (2 * 1.5**2) - fit)
    numeric = approx_fprime(start, lambda point: loss(point)[0])
    np.testing.assert_allclose(gradient.ravel(), numeric, atol=1e-5)
    assert np.abs(loss(crf.fit(X, chain, tags, moves, 200).weights)[1]).max() < 1e-3


def test_the_latent_posterior_matches_enumeration():
    assert tractability()["max_error"] < 1e-12


def made_up_crowd(n=120, n_annotators=5):
    """Two careful annotators, and three who overlook most entities."""
    rng = np.random.default_rng(0)
    sentences = [[f"Ann{i}", f"Lee{i % 7}", "flew", "to", f"Rome{i}", "."] for i in range(n)]
    gold = [["B-PER", "I-PER", "O", "O", "B-LOC", "O"]] * n
    found = {"careful": 0.95, "keen": 0.9, "lazy": 0.4, "idle": 0.35, "slack": 0.3}
    tags = {
        name: [np.where(np.repeat(rng.random(2) < p, 3), row, "O").tolist() for row in gold]
        for name, p in list(found.items())[:n_annotators]
    }
    return TaggedText.from_tags(sentences, {**tags, "absent": [None] * n}), gold


@pytest.mark.parametrize("model", MODELS)
def test_each_model_gives_a_consensus_a_tagger_and_annotators(model):
    text, gold = made_up_crowd(n_annotators=3)
    fitted = pickle.loads(pickle.dumps(model().fit(text)))
    assert fitted.predict([["Bob1", "Kim2", "flew", "to", "Bern3", "."], []]) == [gold[0], []]
    assert fitted.predict([]) == []
    table = fitted.annotators_
    assert table.recall["careful"] > 0.9 > 0.6 > table.recall["lazy"]
    expected = span_scores(fitted.consensus_, text.tags_of("lazy"))
    assert table.loc["lazy", list(expected)].to_dict() == pytest.approx(expected)
    assert table.n_sentences.tolist() == [120] * 3 + [0] and np.isnan(table.accuracy["absent"])


def test_latent_truth_recovers_entities_that_most_overlook():
    text, gold = made_up_crowd()
    vote, latent = (span_scores(gold, m().fit(text).consensus_)["f1"] for m in MODELS[::2])
    assert vote < 0.9 and latent > 0.97


def test_gamma_is_equation_11():
    text = made_up_crowd(20)[0]
    model = MACRF().fit(text)
    table = model.gamma_
    pi = model.annotators_.pi[table.annotator].to_numpy()
    reliable = pi * np.exp(table.log_p)
    np.testing.assert_allclose(table.gamma, reliable / (reliable + (1 - pi) * 5.0**-6), atol=1e-12)
    same = [a == b for a, b in zip(text.tags_of("lazy"), model.consensus_, strict=True)]
    assert model.annotators_.pi["lazy"] == pytest.approx(np.mean(same))


def test_a_tied_vote_goes_to_an_entity_whoever_gave_it():
    rows = [["O", "B-Z", None]], [["B-A", "B-A", None]]
    for a, b in rows, rows[::-1]:
        text = TaggedText.from_tags([["x", "y", "z"]], {"a": a, "b": b})
        assert MajorityVoteCRF().fit(text).consensus_ == [["B-A", "B-A", "O"]]


@pytest.mark.parametrize("model", [MACRF, LatentTruthCRF])
def test_an_unanswered_sentence_is_tagged_from_its_features(model):
    text, gold = made_up_crowd(20)
    text = TaggedText.from_tags([*text.sentences, []], {"a": [None, *gold[1:], []]})
    assert model().fit(text).consensus_ == [*gold, []]


def test_bad_input_is_named():
    text = made_up_crowd(5)[0]
    with pytest.raises(ValueError, match="only one class"):
        MACRF().fit(TaggedText.from_tags([["x"]], {"a": [["O"]]}))
    with pytest.raises(ValueError, match="fully tagged"):
        MACRF().fit(TaggedText.from_tags([["x", "y"]], {"a": [["B-A", None]]}))
    with pytest.raises(ValueError, match="correlation must lie"):
        LatentTruthCRF(correlation=2).fit(text)
    with pytest.raises(ValueError, match="list of strings"):
        MajorityVoteCRF().fit(text).predict(["not split into tokens"])


def test_the_core_never_imports_the_sequences():
    code = (
        "import sys, malr_crowd.commands.agreement; sys.exit('malr_crowd.sequences' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_alignment_mends_split_words_and_stray_tags():
    worker = "Swed B-LOC\nish O\n B-PER\nin/B-MI O\nSC B-ORG\n\nNewYork/LOC B-LOC\n"
    tokens = ["Swedish", "in", "&", "New", "York"]
    assert align(tokens, worker) == ["B-LOC", "O", None, "B-LOC", "I-LOC"]


@pytest.mark.needs("ner_mturk")
def test_the_crowd_data():
    data = load_ner()
    assert data.train.answers.annotators.tolist() == [f"w{n:03d}" for n in range(1, 48)]
    assert (data.alignment["worker files"], len(data.test)) == (1964, 3250)
    assert data.alignment["gold tokens with no answer"] == 1335
    assert data.alignment["tags not aligned"] < 10
    assert not STRAY_TAG.search(" ".join(map(" ".join, data.train.sentences)))


def test_the_stored_results_beat_the_vote_and_stay_under_the_ceiling():
    table = results.load("sequences").set_index("method")
    scores = ["consensus_f1", "held_out_f1", "test_f1"]
    leads = table.filter(like="Latent", axis=0)[scores] - table.loc["Majority vote + CRF", scores]
    assert len(leads) == 4 and (leads > 2).all(axis=None)
    best = table.groupby(table.index.str.endswith("encoder")).test_f1.idxmax()
    assert best.tolist() == ["CRF on gold", "CRF on gold + encoder"]


def test_viterbi_gives_a_tie_to_the_first_tag_whatever_the_rounding():
    for error in -1e-13, 0.0, 1e-13:
        unary = np.array([[0, 1, 1 + error]] * 2)
        assert Chain(np.array([2])).viterbi(unary, np.zeros((4, 3))).tolist() == [1, 1]


def test_rounding_errors_do_not_reach_the_weights_of_macrf(monkeypatch):
    text, rng, loss = made_up_crowd(40)[0], np.random.default_rng(0), CRF.loss
    expected = MACRF().fit(text).crf_.weights

    def on_another_processor(*arguments):
        value, gradient = loss(*arguments)
        return value, gradient * (1 + 1e-15 * rng.normal(size=gradient.shape))

    monkeypatch.setattr(CRF, "loss", on_another_processor)
    np.testing.assert_array_equal(MACRF().fit(text).crf_.weights, expected)
