"""Token vectors, from a tiny BERT with random weights, so that nothing is downloaded."""

import pickle
import string

import numpy as np
import pytest
from scipy import sparse

from malr_crowd.labelling import MissingExtra
from malr_crowd.sequences import LatentTruthCRF, Tagger, encoder, read_conll
from malr_crowd.sequences.features import WithVectors
from malr_crowd.studies import sequences as experiments
from malr_utils.reproduce.store import Skipped
from tests.malr_crowd import span_files as files


@pytest.fixture
def tiny(give_up, tmp_path, monkeypatch):
    try:
        import torch
        import transformers
    except ImportError:
        give_up("needs the extra `encoder`")
    monkeypatch.setattr("malr_crowd.labelling.encoder.data_dir", lambda: tmp_path)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += [start + letter for letter in string.ascii_lowercase for start in ("", "##")]
    files.write(tmp_path / "bert/vocab.txt", "\n".join(pieces))
    torch.manual_seed(0)
    sizes = {"hidden_size": 12, "intermediate_size": 8, "num_hidden_layers": 5}
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes)
    (model := transformers.BertModel(config).eval()).save_pretrained(tmp_path / "bert")

    def layers(ids):
        with torch.no_grad():
            return np.array(model(torch.tensor([ids]), output_hidden_states=True).hidden_states)

    return str(tmp_path / "bert"), lambda *given: layers([pieces.index(p) for p in given])


def test_vectors_are_means_over_pieces_and_survive_saving(tiny, tmp_path):
    folder, layers = tiny
    pieces = layers("[CLS]", "a", "##b", "c", "[SEP]")[-4:, 0].mean(axis=0)
    for _ in "computed", "cached":
        vectors = encoder.TokenEncoder(folder).token_vectors([["abc"] * 40, [], ["ab", "c"]])
        np.testing.assert_allclose(vectors[40:], [pieces[1:3].mean(axis=0), pieces[3]], atol=1e-5)
        assert vectors.any(axis=1).all()  # even beyond the encoder's longest input

    text = read_conll(files.conll(tmp_path, files.made_up()[0]))
    model = LatentTruthCRF(embed=folder, n_rounds=2).fit(text)
    model.tagger_.save(tmp_path)
    for again in Tagger.load(tmp_path), pickle.loads(pickle.dumps(model)).tagger_:
        np.testing.assert_array_equal(again.encoder.sd, model.encoder_.sd)
        assert again.predict(text.sentences) == model.predict(text.sentences)


def test_words_and_vectors_act_as_one_matrix():
    rng = np.random.default_rng(0)
    whole, weights, values = (rng.normal(size=size) for size in [(6, 5), (5, 3), (6, 3)])
    X = WithVectors(sparse.csr_array(whole[:, :2]), whole[:, 2:].astype(np.float32))
    np.testing.assert_allclose(X @ weights, whole @ weights, atol=1e-5)
    np.testing.assert_allclose(X.T @ values, whole.T @ values, atol=1e-5)


def test_without_the_extra_the_rows_are_skipped(monkeypatch):
    def absent(name):
        raise MissingExtra("install it")

    monkeypatch.setattr(experiments, "load_network", absent)
    with pytest.raises(Skipped, match="install it"):
        experiments.encoder_table()
