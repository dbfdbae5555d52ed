"""Label Studio's JSON export, or any list of flat records, as a table."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from malr_crowd.readers.names import loose_key


def read_json(text: str, file: str, notes: list[str]) -> pd.DataFrame:
    """One row per annotation or record. Numbers stay as they are written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    lines = [line for line in text.split("\n") if line.strip()]
    one_a_line = all(line.startswith("{") and line.rstrip().endswith("}") for line in lines)
    try:
        records = list(map(decoder.decode, lines)) if one_a_line else decoder.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{file} is not valid JSON: {error}.") from None
    records = [records] if isinstance(records, dict) else records
    if not records:
        raise ValueError(f"{file} is empty.")
    try:
        if any("annotations" in record for record in records):
            records = [row for task in records for row in _annotations(task, notes)]
        rows = [{key: _as_text(value) for key, value in row.items()} for row in records]
    except (AttributeError, TypeError):
        raise ValueError(f"{file} is neither Label Studio's tasks nor a list of records.") from None
    return pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)


def _annotations(task: dict[str, Any], notes: list[str]) -> Iterator[dict[str, Any]]:
    """Drafts and predictions are never looked at. A task with no annotation still gets a row."""
    data = {f"data.{key}": value for key, value in (task.get("data") or {}).items()}
    for annotation in task.get("annotations") or [{}]:
        who = annotation.get("completed_by")
        row = {
            "id": task.get("id"),
            "annotator": who.get("id", who.get("email")) if isinstance(who, dict) else who,
            "was_cancelled": annotation.get("was_cancelled"),
        }
        for result in annotation.get("result") or []:
            value = result.get("value") or {}
            if choices := value.get("choices") or ("rating" in value and [value["rating"]]):
                column = f"answer.{loose_key(result.get('from_name', 'choice'))}"
                choices = [choices] if isinstance(choices, str) else list(filter(None, choices))
                choices += [row[column]] if column in row else []
                note = "Several choices in one annotation are read as one class, joined by ' + '."
                if len(choices) > 1 and note not in notes:
                    notes.append(note)
                row[column] = " + ".join(sorted(choices))
        yield row | data


def _as_text(value: Any) -> str | None:
    if value is None or value != value:  # null or NaN
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
