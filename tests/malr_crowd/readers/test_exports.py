"""Other people's files through both commands: right with no flags, or by a printed command."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from malr_crowd.commands.main import main

EXPORTS = Path(__file__).parents[2] / "samples" / "exports"
# Answered items, annotators (None if they have no names), answers and classes; then any measures.
RIGHT = {
    "mturk_task_answers_json.csv": (8, 3, 24, 3),
    "mturk_checkbox_columns.csv": (8, 3, 24, 3),
    "mturk_several_items_per_hit.csv": (15, 3, 45, 3),
    "mturk_worker_answer_pairs.csv": (20, 4, 40, 3),
    "label_studio_task_field.csv": (28, 3, 84, 3, ("cohen_kappa", 0.109)),
    "label_studio_several_choices.csv": (28, 3, 84, 6),
    "label_studio_taxonomy.json": (10, 2, 20, 3),
    "prodigy_choice.jsonl": (8, 3, 23, 2),
    "crowdflower_full.csv": (7, 3, 21, 3),
    "zooniverse_classifications.csv --question T0": (8, 3, 24, 3),
    "doccano_a.jsonl doccano_b.jsonl": (10, 2, 20, 3),
    "per_annotator_a.csv per_annotator_b.csv": (12, 2, 24, 3, ("cohen_kappa", 0.5)),
    "prefixed_headers.tsv": (8, 3, 24, 2),
    "vote_counts.csv": (15, None, 75, 3, ("krippendorff_alpha", 0.523)),
    "label_lists.jsonl": (12, None, 36, 3),
    "keyed_comma_lists.json": (10, 3, 30, 2),
    "one_hot_long.csv": (8, 3, 24, 3),
    "multi_choice_cells.csv": (6, 3, 18, 3),
    "wide_with_summaries.csv": (20, 4, 60, 2),
    "wide_pair_texts.csv": (30, 3, 90, 3),
    "minus_one_gaps.csv --missing -1": (20, 4, 55, 3, ("krippendorff_alpha", 0.401)),
    "ordinal_ratings.csv": (21, 3, 63, 7, ("krippendorff_alpha", -0.039)),
    "drop_annotator.csv --drop r2": (10, 2, 20, 2),
}
ASKED = {  # the first command that is printed gives these
    "zooniverse_classifications.csv": (8, 3, 24, 3),
    "pattern_frequencies.csv": (809, 4, 3236, 2, ("krippendorff_alpha", 0.601)),
    "form_raters_as_rows.csv": (6, 12, 72, 3),
    "survey_one_row_per_visit.csv": (10, 2, 20, 3),
    "strict_third_rater.csv": (20, 3, 60, 5, ("krippendorff_alpha", 0.070)),
}
COMMANDS = {"fit": "fit --out 'my out'", "agreement": "agreement --json"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    shutil.copytree(EXPORTS, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


def assert_read(printed, command, items, annotators, answers, classes, *measures):
    by = "annotators with no names" if annotators is None else f"{annotators} annotators"
    text = printed.out + printed.err
    assert f"Read {answers:,} answers on {items} items by {by}." in text
    assert re.search(rf"Classes \({classes}\b", text) and text.count("on item ") >= 2
    assert annotators or "no verdicts" in text
    if command == "fit":
        assert pd.read_csv("my out/items.csv")["n_answers"].sum() == answers
    for name, value in measures if command == "agreement" else ():
        assert json.loads(printed.out)[name] == pytest.approx(value, abs=5e-4)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("files", RIGHT)
def test_read_rightly(run, command, files):
    assert_read(run(f"{COMMANDS[command]} {files}"), command, *RIGHT[files])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("file", ASKED)
def test_the_printed_command_works_when_pasted(run, command, file):
    Path(file).rename(f"ann's {file}")
    error = run(f'{COMMANDS[command]} "ann\'s {file}" --exact-names', 1).err
    pasted = re.search(r"(?m)^ +malr (.*)", error)[1]
    assert "--exact-names" in pasted
    assert_read(run(pasted), command, *ASKED[file])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("label_studio_spans.json", "Label Studio.* spans by character offset.* not read"),
        ("brat_a.ann brat_b.ann", "brat.* Spans by character offset are not read"),
        ("drop_annotator.csv --ignore r2", "--ignore 'r2' names no column.* --drop"),
        ("drop_annotator.csv --ignore typo", "--ignore 'typo' names no column"),
        ("drop_annotator.csv --drop r9", "--drop 'r9' is none of"),
        ("drop_annotator.csv --missing NA", "--missing 'NA' matches no label"),
        ("drop_annotator.csv --question tone", "question 'tone'"),
        ("drop_annotator.csv --sheet one", "--sheet is for workbooks"),
        ("vote_counts.csv --drop 1", "--drop needs annotators' names"),
        ("zooniverse_classifications.csv --question T2", "no question 'T2', only 'T0', 'T1'"),
        ("doccano_a.jsonl doccano_a.jsonl", "same file is given twice"),
    ],
)
def test_refusals_name_the_cause(run, command, arguments, message):
    assert re.search(message, run(f"{COMMANDS[command]} {arguments}", 1).err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("minus_one_gaps.csv", "warning: -1 fills 25 cells.*--missing=-1"),
        ("multi_choice_cells.csv", r"one class: their set, joined by ' \+ '"),
        ("label_studio_several_choices.csv", r"'Neg \+ Pos'"),
        ("ordinal_ratings.csv", "--level ordinal"),
        ("ordinal_ratings.csv --level ordinal", r"krippendorff_alpha +0.80(0[5-9]|1[0-4])"),
        ("tags_trailing_tab.tsv", r"ann +bob"),
    ],
)
def test_what_agreement_says(run, arguments, message):
    assert re.search(message, "".join(run(f"agreement {arguments}")))


def test_ignore_may_name_a_column_of_the_features_alone(run):
    features = pd.DataFrame({"item": [f"i{n}" for n in range(10)], "f": range(10), "genre": "pop"})
    features.to_csv("features.csv", index=False)
    run("fit drop_annotator.csv --features features.csv --ignore genre --out out")
