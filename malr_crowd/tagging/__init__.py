"""Sentences tagged by several annotators, and the CoNLL files that hold them."""
