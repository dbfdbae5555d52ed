"""Named entities: seven people's tags for one Dutch document, and a crowd's for CoNLL-2003."""

import re
import zipfile
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from malr_crowd.tagging.conll import read_conll
from malr_crowd.tagging.text import Sentences, TaggedText, by_sentence, sentence_lengths
from malr_utils.data.registry import fetch, fetch_all

# Left in some tokens, gold ones included. It would give the answer away, so it is removed.
STRAY_TAG = re.compile(r"/(?:[BI]-)?(?:LOC|PER|ORG|MISC)")


@dataclass(frozen=True)
class NerData:
    train: TaggedText  # the workers' tags, on the gold tokens
    train_gold: Sentences
    half: np.ndarray  # each training sentence's folder in the archive: "val" or "test"
    test: Sentences
    test_gold: Sentences
    alignment: dict[str, int]


def load_dutch() -> TaggedText:
    """The document on which Brandsen et al. measured agreement."""
    paths = {path.stem.partition("-")[2]: path for path in fetch_all("ner_agreement")}
    return read_conll(dict(sorted(paths.items(), key=lambda pair: int(pair[0][4:]))))


def load_ner() -> NerData:
    """The Mechanical Turk tags of Rodrigues et al. (2014), with workers as w001, w002, …"""
    with zipfile.ZipFile(fetch("ner_mturk/task1.zip")) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".txt"))
        files = {tuple(name.split("/")): archive.read(name).decode() for name in names}
    gold: list[list[str]] = []
    sentences, half, documents = [], [], {}
    for (_, part, folder, *_, document), content in files.items():
        if folder == "ground_truth":
            blocks = [block.split() for block in re.split(r"\n\s*\n", content) if block.strip()]
            documents[document] = slice(len(gold), len(gold) + len(blocks))
            sentences += [[STRAY_TAG.sub("", token) for token in block[::2]] for block in blocks]
            gold += [block[1::2] for block in blocks]
            half += [part] * len(blocks)

    by_workers = {path: text for path, text in files.items() if path[2] == "mturk_train_data"}
    ids = sorted({path[3] for path in by_workers})
    tags: dict[str, list[Any]] = {f"w{n + 1:03d}": [None] * len(gold) for n in range(len(ids))}
    shown = 0
    for (*_, worker, document), content in by_workers.items():
        rows = documents[document]
        aligned = align([token for sentence in sentences[rows] for token in sentence], content)
        aligned_rows = by_sentence(np.array(aligned, object), sentence_lengths(sentences[rows]))
        tags[f"w{ids.index(worker) + 1:03d}"][rows] = aligned_rows
        shown += len(aligned)

    train, test = TaggedText.from_tags(sentences, tags), read_conll(fetch("ner_mturk/testset.txt"))
    alignment = {
        "documents": len(documents),
        "worker files": len(by_workers),
        "gold tokens": len(train.answers),
        "gold tokens with no answer": int(np.sum(train.answers.per_item == 0)),
        "tags expected": shown,
        "tags not aligned": shown - train.answers.n_answers,
    }
    return NerData(train, gold, np.array(half), test.sentences, test.tags_of("testset"), alignment)


def align(tokens: list[str], worker_file: str) -> list[str | None]:
    """The worker's tag for each token, matched by characters, since workers' files split words.

    A token takes the first entity tag among its characters, and None if none of them is found.
    """
    letters, tags = "", []
    for *word, tag in filter(None, map(str.split, worker_file.split("\n"))):
        piece = "".join(word)  # empty on a line that holds only a tag
        letters += piece
        tags += [tag] + [tag.replace("B-", "I-")] * (len(piece) - 1) if piece else []
    for stray in reversed(list(STRAY_TAG.finditer(letters))):
        del tags[stray.start() : stray.end()]
    letters, wanted = STRAY_TAG.sub("", letters), "".join(tokens)

    found: list[Any] = tags
    if letters != wanted:
        found = [None] * len(wanted)
        for i, j, n in SequenceMatcher(None, wanted, letters, autojunk=False).get_matching_blocks():
            found[i : i + n] = tags[j : j + n]
    aligned, start = [], 0
    for token in tokens:
        own = found[start : start + len(token)]
        entity = next((tag for tag in own if tag not in ("O", None)), None)
        aligned.append(entity or ("O" if "O" in own else None))
        start += len(token)
    return aligned
