"""Read answers, features and gold labels from files as people save them."""

from malr_crowd.readers.answers import read_answers
from malr_crowd.readers.items import read_features, read_gold
from malr_crowd.readers.table import read_chunks

__all__ = ["read_answers", "read_chunks", "read_features", "read_gold"]
