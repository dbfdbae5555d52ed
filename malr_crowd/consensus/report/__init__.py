"""What `malr fit` writes and prints: tables, lists of what to do next, a page and a summary."""

from malr_crowd.consensus.report.commands import Command
from malr_crowd.consensus.report.findings import summary
from malr_crowd.consensus.report.outputs import Report, file_names
from malr_crowd.consensus.report.page import render
from malr_crowd.consensus.report.tables import annotator_table, item_table
from malr_crowd.spreadsheet import to_csv

__all__ = [
    "Command",
    "Report",
    "annotator_table",
    "file_names",
    "item_table",
    "render",
    "summary",
    "to_csv",
]
