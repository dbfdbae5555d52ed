"""Read answers, features and gold labels from files as people save them."""

from malr_crowd.readers.answers import read_answers
from malr_crowd.readers.items import read_features, read_gold

__all__ = ["read_answers", "read_features", "read_gold"]
