"""Sequence labelling from several annotators. The rest of the models never import this."""

from malr_utils.agreement import TaggedText, span_scores
from malr_utils.readers.conll import read_conll, write_conll
from malr_utils.sequences.models import MACRF, LatentTruthCRF, MajorityVoteCRF

__all__ = [
    "MACRF",
    "LatentTruthCRF",
    "MajorityVoteCRF",
    "TaggedText",
    "read_conll",
    "span_scores",
    "write_conll",
]
