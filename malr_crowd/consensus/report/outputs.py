"""Everything that `malr fit` writes and prints, from one fitted model."""

import pandas as pd

from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.consensus.report import worklists
from malr_crowd.consensus.report.commands import Command
from malr_crowd.consensus.report.findings import Findings
from malr_crowd.consensus.report.page import page
from malr_crowd.consensus.report.tables import annotator_table, item_table
from malr_crowd.spreadsheet import to_csv
from malr_crowd.words import inert
from malr_utils.answers import Answers

TABLES = {
    "items.csv": lambda found: found.items,
    "annotators.csv": lambda found: found.annotators,
    "relabel.csv": worklists.relabel,
    "spot_check.csv": worklists.spot_check,
    "next_round.csv": worklists.next_round,
}
UPLOADS = {"next_round_turk.csv": worklists.for_turk, "next_round.json": worklists.for_label_studio}


def file_names(budget: int | None = None) -> tuple[str, ...]:
    return (*(n for n in (*TABLES, *UPLOADS) if budget or "next_round" not in n), "report.html")


class Report:
    """`answers` and `gold` are those that `model` was fitted to.

    `budget` is the number of answers to plan. If some annotators' answers were left out,
    `with_everyone` is the model that had them.
    """

    def __init__(
        self,
        model: CrowdClassifier,
        answers: Answers,
        gold: pd.Series | None = None,
        budget: int | None = None,
        with_everyone: CrowdClassifier | None = None,
    ) -> None:
        texts = None if answers.item_data is None else answers.item_data.get("text")
        items, annotators = item_table(model, answers, gold, texts), annotator_table(model, answers)
        self.found = Findings(model, answers, items, annotators, budget, with_everyone)

    def table(self, name: str) -> pd.DataFrame:
        """The table of one of the CSV files, such as "relabel.csv"."""
        return TABLES[name](self.found)

    def files(
        self, title: str, about: str, command: Command | None = None, classifier: str = ""
    ) -> dict[str, str]:
        """The text of each file, by its name."""
        names = file_names(self.found.budget)
        tables = {name: self.table(name) for name in TABLES if name in names}
        texts = {name: to_csv(table) for name, table in tables.items()}
        texts |= {n: write(tables["next_round.csv"]) for n, write in UPLOADS.items() if n in names}
        html = page(self.found, title, about, command or Command(), classifier)
        return texts | {"report.html": html}

    def summary(self, command: Command | None = None) -> list[str]:
        """With the `command` that was run, it ends with the one to run after a spot check."""
        lines = [inert(f"Warning: {warning}") for warning in self.found.warnings]
        lines += self.found.summary()
        if command and self.found.needs_spot_check:
            sheet = command.out / "spot_check.csv"
            lines.append(
                inert(f"Next: fill in the label column of {sheet}, save it there, and run")
            )
            lines.append(inert(f"  {command.with_gold()}"))
        return lines
