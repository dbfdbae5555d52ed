"""Sentences with several annotators' tags, and the entities that the tags mark."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from malr_crowd.readers.spans.corpus import others
from malr_utils.answers import Answers

Sentences = Sequence[Sequence[str]]
PREFIXED = re.compile(r"([BIMESLU])[-_](.+)|([BIMES])")


def split_tag(tag: str) -> tuple[str, str]:
    """B-PER gives ("B", "PER"), O gives ("O", ""), and a bare PER gives ("", "PER").

    The M of BMES, for "middle", is an I.
    """
    if match := PREFIXED.fullmatch(tag):
        return (match[1] or match[3]).replace("M", "I"), match[2] or "entity"
    return ("O", "") if tag == "O" else ("", tag)


def sentence_lengths(sentences: Sentences) -> np.ndarray:
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str) or not all(isinstance(token, str) for token in sentence):
            raise ValueError(f"Sentence {number} must be a list of strings, one per token.")
    return np.array([len(sentence) for sentence in sentences], dtype=int)


def by_sentence(values: np.ndarray, lengths: np.ndarray) -> list[list[Any]]:
    return [part.tolist() for part in np.split(values, np.cumsum(lengths))[:-1]]


@dataclass(frozen=True, eq=False, repr=False)
class TaggedText:
    """The items of `answers` are the tokens. It is sorted by annotator and then by token."""

    sentences: Sentences
    answers: Answers
    documents: np.ndarray | None = None  # each sentence's, by number, if the file says

    @classmethod
    def from_tags(cls, sentences: Sentences, tags: Mapping[Any, Sequence[Any]]) -> "TaggedText":
        """`tags[annotator][sentence][token]`. None, for a tag or a sentence, is "not answered"."""
        lengths = sentence_lengths(sentences)
        starts = np.cumsum(lengths) - lengths
        rows, flat = [], []
        for who, (name, given) in enumerate(tags.items()):
            if len(given) != len(lengths):
                raise ValueError(f"{name!r} has tags for {len(given)} of {len(lengths)} sentences.")
            for i, row in enumerate(given):
                if row is None:
                    continue
                if len(row) != lengths[i]:
                    found = f"{len(row)} tags for the {lengths[i]} tokens"
                    raise ValueError(f"{name!r} has {found} of sentence {i + 1}.")
                rows.append((who, i))
                flat += list(row)
        codes, given = pd.factorize(np.array(flat, object))  # -1 for a gap
        if not len(given):
            raise ValueError("There are no tags.")
        label, classes = pd.factorize(np.array([str(tag) for tag in given], object), sort=True)
        whos, numbers = np.array(rows).T
        sizes, answered = lengths[numbers], codes >= 0
        token = np.arange(len(flat)) + np.repeat(starts[numbers] - np.cumsum(sizes) + sizes, sizes)
        names = pd.RangeIndex(lengths.sum()), pd.Index(list(tags), name="annotator")
        columns = token[answered], np.repeat(whos, sizes)[answered], label[codes[answered]]
        return cls(sentences, Answers(*columns, *names, np.array(classes, dtype=object)))

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(sentence) for sentence in self.sentences], dtype=int)

    @cached_property
    def sentence(self) -> np.ndarray:
        """For each answer, the number of its sentence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)[self.answers.item]

    @cached_property
    def follows(self) -> np.ndarray:
        """For each answer: is the one before it the same annotator's, on the token before?"""
        step = np.diff([self.answers.annotator, self.sentence, self.answers.item], prepend=-1)
        return (step.T == [0, 0, 1]).all(axis=1)

    def entities(self, strict: bool = False) -> pd.DataFrame:
        """One row per entity: annotator (a code), type, and its first and last answer and token.

        An I- that continues nothing opens an entity; with `strict`, that entity is left out. So
        is one that is never closed, if the tags have a closing prefix, as in BIOES.
        """
        answers = self.answers
        prefixes, types = np.array([split_tag(tag) for tag in answers.classes]).T
        kind = np.unique(types, return_inverse=True)[1][answers.label]

        def has_prefix(*wanted: str) -> np.ndarray:
            return np.isin(prefixes, wanted)[answers.label]

        # With no O, as with parts of speech, two equal tags in a row are still two tokens.
        inner = ["I", "E", "L", ""] if "O" in prefixes else ["I", "E", "L"]
        continues = self.follows & has_prefix(*inner) & (kind == np.roll(kind, 1))
        continues &= ~np.roll(has_prefix(*"ELSU"), 1)
        first = np.flatnonzero(~has_prefix("O") & ~continues)
        last = np.flatnonzero(~has_prefix("O") & ~np.roll(continues, -1))
        table = pd.DataFrame({"first": first, "last": last, "type": types[answers.label[first]]})
        table["annotator"] = answers.annotator[first]
        table["start"], table["end"] = answers.item[first], answers.item[last]
        is_valid = ~has_prefix(*"IEL")[first]
        if np.isin(prefixes, [*"ELSU"]).any():
            is_valid &= has_prefix(*"ELSU", "")[last]
        return table[is_valid] if strict else table

    def to_bio(self) -> "TaggedText":
        """The same entities as valid BIO, over the classes O, B-X, I-X, B-Y, I-Y, …"""
        entities = self.entities()
        kind, types = pd.factorize(entities["type"], sort=True)
        label = np.zeros(self.answers.n_answers, dtype=int)
        inside = self.answers.classes[self.answers.label] != "O"
        label[inside] = np.repeat(2 * kind + 2, entities["last"] - entities["first"] + 1)
        label[entities["first"]] -= 1
        classes = np.array(["O", *(f"{p}-{name}" for name in types for p in "BI")], dtype=object)
        return replace(self, answers=replace(self.answers, label=label, classes=classes))

    def select(self, numbers: Iterable[int]) -> "TaggedText":
        """Only these sentences, counted from zero."""
        numbers = list(numbers)
        tokens = by_sentence(np.arange(self.lengths.sum()), self.lengths)
        kept = self.answers[np.fromiter(chain.from_iterable(tokens[i] for i in numbers), int)]
        order = np.lexsort((kept.item, kept.annotator))
        codes: Any = {key: getattr(kept, key)[order] for key in ("item", "annotator", "label")}
        answers = replace(kept, **codes, items=pd.RangeIndex(len(kept)))
        return TaggedText([self.sentences[i] for i in numbers], answers)

    def without(self, annotators: Iterable[Any]) -> "TaggedText":
        """The text as if these annotators had tagged nothing."""
        kept = others(self.answers.annotators, annotators)
        text = TaggedText.from_tags(self.sentences, {name: self.tags_of(name) for name in kept})
        return replace(self, answers=replace(text.answers, notes=self.answers.notes))

    def tags_of(self, annotator: Any) -> list[list[Any]]:
        """One annotator's tags by sentence, with None for "not answered"."""
        mine = self.answers.annotator == self.answers.annotators.get_loc(annotator)
        tags = np.full(self.lengths.sum(), None)
        tags[self.answers.item[mine]] = self.answers.classes[self.answers.label[mine]]
        return by_sentence(tags, self.lengths)

    @property
    def size(self) -> str:
        tokens = f"{len(self.sentences):,} sentences, {self.lengths.sum():,} tokens"
        return f"{tokens}, {len(self.answers.annotators):,} annotators"

    def __repr__(self) -> str:
        return f"<{self.size}>"
