"""A reading is suggested only once it has been run, and then with what it gave."""

import textwrap
from collections import deque
from collections.abc import Callable

import numpy as np

from malr_crowd.readers.request import Offer, Options, Unclear
from malr_utils.answers import Answers
from malr_utils.messages import count

MOST_SUGGESTIONS, MOST_TRIES, LONGEST_NAME = 3, 12, 60
# A choice of columns that leaves one annotator, or more classes than this, is not worth offering.
ROLES, MOST_CLASSES = {"layout", "item", "annotator", "label", "columns"}, 199


def tried(doubt: Unclear, read: Callable[[Options], Answers]) -> list[Offer]:
    """The first readings that run and differ. A further doubt adds its own keywords."""
    waiting, found = deque(doubt.readings), dict[tuple, Offer]()
    for _ in range(MOST_TRIES):
        if not waiting or len(found) == MOST_SUGGESTIONS:
            break
        says, options = waiting.popleft()
        try:
            answers = read(options)
        except Unclear as further:
            more = [(_both(says, also), options | flags) for also, flags in further.readings[:2]]
            more = [offer for offer in more if offer[1] != options]
            waiting = deque([*more[:1], *waiting, *more[1:]])
        except ValueError:
            continue
        else:
            is_absurd = (
                np.count_nonzero(answers.per_annotator) < 2 or len(answers.classes) > MOST_CLASSES
            )
            if is_absurd and not ROLES.isdisjoint(options):
                continue
            given = answers.item.tobytes(), answers.annotator.tobytes(), answers.label.tobytes()
            result = f"{size(answers)}, {len(answers.classes):,} classes; {in_words(answers, 0)}"
            found.setdefault((*given, result), (f"{says}\n  ({result})", options))
    return [*found.values()]


def _both(says: str, also: str) -> str:
    """A whole reading takes the place of an earlier one."""
    return also if also[:11] == says[:11] == "each row is" else f"{says}, and {also}"


def size(answers: Answers) -> str:
    by = count((answers.per_annotator > 0).sum(), "annotator")
    by = "annotators with no names" if answers.anonymous else by
    items = count((answers.per_item > 0).sum(), "item")
    return f"{count(answers.n_answers, 'answer')} on {items} by {by}"


def in_words(answers: Answers, n: int) -> str:
    item, who, label = (
        textwrap.shorten(str(name)[:LONGEST_NAME], LONGEST_NAME)
        + ("…" if len(str(name)) > LONGEST_NAME else "")
        for name in (
            answers.items[answers.item[n]],
            answers.annotators[answers.annotator[n]],
            answers.classes[answers.label[n]],
        )
    )
    return f"on item {item}, {'someone' if answers.anonymous else f'annotator {who}'} said {label}"
