"""What `malr fit` writes and prints: a table of items, one of annotators, a page, a summary."""

from malr_crowd.consensus.report.findings import DOUBTFUL, VERDICTS, summary
from malr_crowd.consensus.report.page import render
from malr_crowd.consensus.report.tables import annotator_table, item_table, to_csv

__all__ = ["DOUBTFUL", "VERDICTS", "annotator_table", "item_table", "render", "summary", "to_csv"]
