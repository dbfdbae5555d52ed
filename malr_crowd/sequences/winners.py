"""disputes.csv, given back with whose version of each passage wins."""

from collections.abc import Iterable
from pathlib import Path

from malr_crowd.readers.item_column import item_key, respell
from malr_crowd.readers.names import loose_key, number_key
from malr_crowd.readers.spans.corpus import Span
from malr_crowd.readers.table import read_table
from malr_crowd.tagging.passages import MarkedText
from malr_utils.messages import listing

COLUMNS = ["document", "start", "end", "winner"]


def read_winners(
    paths: Iterable[Path], marked: MarkedText, encoding: str | None = None
) -> dict[int, list[Span] | None]:
    """The spans of each settled passage, by its position. None keeps the consensus."""
    places = {
        (p.document.name, str(p.tokens[0, 0]), str(p.tokens[-1, 1])): n
        for n, p in enumerate(marked.passages)
        if len(p.tokens)
    }
    known = [document.name for document in marked.documents]
    winners: dict[int, list[Span] | None] = {}
    for path in paths:
        frame = read_table(path, [], encoding=encoding, known=COLUMNS)
        if lacking := [name for name in COLUMNS if name not in frame]:
            raise ValueError(
                f"{path} has no {listing(lacking)}. For entities, --gold is disputes.csv."
            )
        frame = frame[COLUMNS].dropna(subset="winner")
        frame["document"] = respell(frame["document"], known, item_key)
        for name, start, end, winner in frame.itertuples(index=False):
            where = f"document {name!r}, characters {start} to {end}"
            if (n := places.get((name, number_key(start), number_key(end)))) is None:
                raise ValueError(f"{path} settles {where}, which is no passage of these files.")
            versions = {"consensus": None, "none": [], **marked.passages[n].spans}
            (chosen,) = respell([winner], list(versions), loose_key)
            if chosen not in versions:
                raise ValueError(
                    f"In {path}, the winner of {where} is {winner!r}. Write one of "
                    f"{listing(versions)}."
                )
            if winners.setdefault(n, versions[chosen]) != versions[chosen]:
                raise ValueError(
                    f"{path} settles {where} otherwise than before. Correct one ruling."
                )
    return winners
