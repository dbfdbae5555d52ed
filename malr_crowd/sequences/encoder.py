"""Tokens as vectors from a frozen pretrained encoder, which is an optional extra."""

from importlib import import_module
from typing import Any, Self

import numpy as np

from malr_crowd.labelling import saved
from malr_crowd.labelling.encoder import Encoder
from malr_crowd.tagging.text import Sentences

LAST_LAYERS = 4  # averaged: the very last one alone is specialised in guessing masked words
SEPARATOR = "\n"  # between a sentence's tokens. Encoders get a space, which a token may also hold


class TokenEncoder(Encoder):
    """A token's vector is the mean over its word pieces, in the context of its sentence."""

    cache_prefix, batch_size = b"tokens", 32
    mean: np.ndarray  # of each component, over the training tokens
    sd: np.ndarray

    def fit_vectors(self, sentences: Sentences) -> np.ndarray:
        """Tokens × width, standardised."""
        self.probe = self._probe_now
        vectors = self.token_vectors(sentences)
        self.mean = vectors.mean(axis=0, dtype=float)
        vectors -= self.mean
        squares = np.einsum("tk,tk->k", vectors, vectors, dtype=float) / len(vectors)
        self.sd = np.sqrt(np.where(squares > 0, squares, 1))
        vectors /= self.sd
        return vectors

    def standard_vectors(self, sentences: Sentences) -> np.ndarray:
        vectors = self.token_vectors(sentences)
        vectors -= self.mean
        vectors /= self.sd
        return vectors

    def fields(self) -> saved.Fields:
        return super().fields() | {"mean": self.mean, "sd": self.sd}

    @classmethod
    def from_fields(cls, fields: saved.Fields) -> Self:
        encoder = super().from_fields(fields)
        encoder.mean = saved.numbers(fields, "mean", encoder.width)
        encoder.sd = saved.numbers(fields, "sd", encoder.width)
        return encoder

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model leaves the network's weights out, and loads them again."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def token_vectors(self, sentences: Sentences) -> np.ndarray:
        """Tokens × width, in single precision."""
        filled = [sentence for sentence in sentences if len(sentence)]
        texts = [SEPARATOR.join(token.replace(SEPARATOR, " ") for token in s) for s in filled]
        return self._vectors(texts, np.array([len(sentence) for sentence in filled], int))

    def _encode(self, texts: list[str]) -> list[np.ndarray]:
        network: Any = self._network
        # A sentence that is too long for the encoder overflows into further windows.
        windows = network.tokenizer(
            [text.replace(SEPARATOR, " ") for text in texts],
            max_length=network.max_seq_length,
            truncation=True,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        owners = windows.pop("overflow_to_sample_mapping").tolist()
        offsets = windows.pop("offset_mapping").numpy()
        with import_module("torch").inference_mode():
            model = network[0].auto_model.eval()
            layers = model(**windows.to(model.device), output_hidden_states=True).hidden_states
            total: Any = sum(layers[-LAST_LAYERS:])
            pieces = (total / len(layers[-LAST_LAYERS:])).float().cpu().numpy()

        ends = [np.cumsum([len(token) + 1 for token in text.split(SEPARATOR)]) for text in texts]
        sums = [np.zeros((len(end), pieces.shape[-1]), np.float32) for end in ends]
        counts = [np.zeros(len(end), np.float32) for end in ends]
        for n, (start, end), vectors in zip(owners, offsets.swapaxes(1, 2), pieces, strict=True):
            is_text = end > start  # and not padding, or a mark such as [CLS]
            token = np.searchsorted(ends[n], end[is_text])
            np.add.at(sums[n], token, vectors[is_text])
            np.add.at(counts[n], token, 1)
        return [added / np.maximum(n, 1)[:, None] for added, n in zip(sums, counts, strict=True)]
