"""Numbers and names as the article prints them."""

import pandas as pd

from malr_utils.experiments.settings import AUTHORS, PRINTED

NAMES = {AUTHORS: "MA-LR", PRINTED: "MA-LR (as printed)", "Dawid-Skene": "Dawid–Skene"}


def fixed(value: float, decimals: int = 1, sign: str = "") -> str:
    return f"{value:{sign}z,.{decimals}f}".replace("-", "−")


def span(values: pd.Series, decimals: int = 1) -> str:
    return f"{fixed(values.min(), decimals)} to {fixed(values.max(), decimals)}"


def interval(lead: pd.Series | dict) -> str:
    mean = fixed(lead["difference"], sign="+").replace("+0.0", "0.0")
    return f"{mean} ({fixed(lead['low'])} to {fixed(lead['high'])})"


def rows(table: pd.DataFrame) -> list[list[str]]:
    """A table's body, with each row's name first."""
    return [[NAMES.get(name, name), *map(str, row)] for name, *row in table.itertuples()]
