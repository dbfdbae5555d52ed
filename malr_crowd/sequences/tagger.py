"""A fitted tagger without its training data, which can be saved as JSON and plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from malr_crowd.labelling import saved
from malr_crowd.readers.spans.corpus import Document, Span
from malr_crowd.sequences.chain import Chain
from malr_crowd.sequences.crf import CRF, bio_moves
from malr_crowd.sequences.encoder import TokenEncoder
from malr_crowd.sequences.features import WithVectors, token_features, vectorizer_of
from malr_crowd.tagging.passages import Passage, cut, spans_of
from malr_crowd.tagging.text import Sentences, by_sentence, sentence_lengths


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    classes: np.ndarray
    vectorizer: CountVectorizer
    crf: CRF
    encoder: TokenEncoder | None = None

    def predict(self, sentences: Sentences) -> list[list[str]]:
        """The tags of new sentences, each a list of tokens."""
        lengths = sentence_lengths(sentences)
        if not lengths.any():
            return [[] for _ in lengths]
        X = sparse.csr_array(self.vectorizer.transform(token_features(sentences)))
        both = WithVectors(X, self.encoder.standard_vectors(sentences)) if self.encoder else X
        return by_sentence(self.classes[Chain(lengths).viterbi(*self.crf.scores(both))], lengths)

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        """The entities of running texts, by character offset."""
        if isinstance(texts, str):
            raise ValueError("tag takes a list of texts, not one text.")
        documents = [cut(Document("", text, {})) for text in texts]
        found = iter(self.mark([passage for passages in documents for passage in passages]))
        return [[span for _ in passages for span in next(found)] for passages in documents]

    def mark(self, passages: list[Passage]) -> list[list[Span]]:
        tags = self.predict([passage.words for passage in passages])
        return spans_of(passages, tags)

    def save(self, path: str | Path) -> None:
        """To a .npz file, or to malr_model.npz in a folder."""
        fields = {
            "kind": saved.TAGGER,
            "types": [tag[2:] for tag in self.classes[1::2]],
            "features": self.vectorizer.get_feature_names_out().tolist(),
            "weights": self.crf.weights,
        }
        saved.write(saved.locate(path), fields | (self.encoder.fields() if self.encoder else {}))

    @classmethod
    def load(cls, path: str | Path, embed: str | None = None, verbose: bool = False) -> "Tagger":
        """Loading runs no code from the file. `embed` says where its encoder is now."""
        fields = saved.read(file := saved.locate(path))
        if fields.get("kind") != saved.TAGGER:
            raise ValueError(f"{file} labels whole items and is no tagger: use Labeller.load.")
        if embed is not None and "encoder" not in fields:
            raise ValueError("--embed is of no use: this tagger was fitted without an encoder.")
        with saved.blaming(file):
            types, names = (saved.names(fields[key], key) for key in ("types", "features"))
            classes = np.array(["O", *(f"{p}-{name}" for name in types for p in "BI")], object)
            encoder = None
            if "encoder" in fields:
                encoder = TokenEncoder.from_fields(fields | ({"encoder": embed} if embed else {}))
                encoder.verbose = verbose
            crf = CRF(len(names) + (encoder.width if encoder else 0), bio_moves(len(classes)), 1)
            crf.weights = saved.numbers(fields, "weights", *crf.weights.shape)
        return cls(classes, vectorizer_of(names), crf, encoder)
