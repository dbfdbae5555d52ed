"""Read answers, features and gold labels from files as people save them."""

from malr_utils.readers.answers import read_answers

__all__ = ["read_answers"]
