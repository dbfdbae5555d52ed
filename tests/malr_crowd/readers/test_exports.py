"""Other people's files: right with no flags, or by the first command that is printed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from malr_crowd.commands import agreement, reading
from malr_crowd.commands.main import main

SAMPLES = Path(__file__).parents[2] / "samples"
# Answered items, annotators (None if they have no names), answers and classes; then nominal α.
RIGHT = {
    "mturk_task_answers_json.csv": (8, 3, 24, 3),
    "mturk_checkbox_columns.csv": (8, 3, 24, 3),
    "mturk_several_items_per_hit.csv": (15, 3, 45, 3),
    "mturk_worker_answer_pairs.csv": (20, 4, 40, 3),
    "mturk_api_blank_field.json": (6, 3, 18, 2),
    "mturk_api_several_ticks.json": (6, 3, 18, 4),
    "label_studio_task_field.csv": (28, 3, 84, 3),
    "label_studio_several_choices.csv": (28, 3, 84, 6),
    "label_studio_taxonomy.json": (10, 2, 20, 3),
    "label_studio_per_item.json": (12, 3, 36, 2),
    "label_studio_rejected.json": (6, 2, 12, 2),
    "label_studio_ground_truth.json": (6, 3, 18, 2),
    "prodigy_choice.jsonl": (8, 3, 23, 2),
    "prodigy_no_tick.jsonl": (6, 3, 18, 3),
    "prodigy_no_tick.jsonl --missing (none)": (6, 3, 15, 2),
    "prodigy_task_hash.jsonl": (6, 3, 18, 2),
    "crowdflower_full.csv": (7, 3, 21, 3),
    "zooniverse_classifications.csv --question T0": (8, 3, 24, 3),
    "zooniverse_dropdown.csv": (6, 3, 18, 2),
    "zooniverse_typed_option.csv": (6, 3, 18, 3),
    "doccano_a.jsonl doccano_b.jsonl": (10, 2, 20, 3),
    "doccano_all.jsonl": (20, None, 60, 3, 0.327),
    " ".join(f"doccano_metadata/{who}.jsonl" for who in ("ann", "bo", "cy")): (6, 3, 18, 2),
    "hash_ticks.csv": (20, 3, 60, 6, 0.798),
    "argilla_records.json": (20, 3, 60, 3, 0.327),
    "argilla_status.jsonl": (20, 3, 46, 3, 0.397),
    "nested_instances.json": (20, None, 60, 3, 0.327),
    "nested_instances.json --records instances --layout lists": (20, None, 60, 3, 0.327),
    "qualtrics_metadata.csv": (12, 12, 144, 3, 0.599),
    "qualtrics_metadata.csv --layout transposed": (12, 12, 144, 3, 0.599),
    "qualtrics_metadata.csv --columns Q*": (12, 12, 144, 3, 0.599),
    "poll_session.csv": (12, 12, 144, 3, 0.599),
    "poll_session.csv --layout transposed --annotator Voter": (12, 12, 144, 3, 0.599),
    "poll_session.csv --columns 4:15": (12, 12, 144, 3, 0.599),
    "form_same_header.csv": (12, 12, 144, 3, 0.599),
    "form_raters_as_rows.csv": (6, 12, 72, 3),
    "per_annotator_a.csv per_annotator_b.csv": (12, 2, 24, 3),
    "prefixed_headers.tsv": (8, 3, 24, 2),
    "vote_counts.csv": (15, None, 75, 3, 0.523),
    "label_lists.jsonl": (12, None, 36, 3),
    "keyed_comma_lists.json": (10, 3, 30, 2),
    "one_hot_long.csv": (8, 3, 24, 3),
    "multi_choice_cells.csv": (6, 3, 18, 3),
    "wide_with_summaries.csv": (20, 4, 60, 2),
    "wide_with_summaries.csv --layout wide": (20, 4, 60, 2),
    "wide_pair_texts.csv": (30, 3, 90, 3),
    "strict_third_rater.csv --layout wide": (20, 3, 60, 5, 0.070),
    "ordinal_ratings.csv": (21, 3, 63, 7, -0.039),
    "drop_annotator.csv --drop r2": (10, 2, 20, 2),
    "null_marks.csv": (40, 5, 137, 3, 0.828),
    "r_na_rows.csv": (20, 2, 40, 2),
    "polish_utf-8.csv polish_cp1250.csv": (40, 2, 80, 3, 0.777),
    "anonymous.csv": (40, 121, 160, 3, 0.745),
    "corrections.csv": (40, 3, 120, 3, 0.826),
    "genotypes.csv --classes AA Aa aa unclear": (40, 3, 120, 4, 0.816),
}
ASKED = {  # the first command that is printed gives these
    "zooniverse_classifications.csv": (8, 3, 24, 3),
    "zooniverse_two_versions.csv": (6, 2, 12, 2),
    "turk_segments.csv": (20, 3, 60, 3, 0.327),
    "pattern_frequencies.csv": (809, 4, 3236, 2, 0.601),
    "survey_one_row_per_visit.csv": (10, 2, 20, 3),
    "strict_third_rater.csv": (20, 3, 60, 5, 0.070),
    "minus_one_gaps.csv": (20, 4, 55, 3, 0.401),
    "off_scale_code.csv": (40, 5, 137, 3, 0.828),
    "two_batches.xlsx": (40, 3, 120, 3, 0.826),
    "genotypes.csv": (40, 3, 120, 4, 0.816),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for kind in "exports", "defaults":
        shutil.copytree(SAMPLES / kind, folder, dirs_exist_ok=True)
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def read(run, monkeypatch):
    """What `malr agreement` reads, without the time that its intervals take."""
    found = []
    monkeypatch.setattr(agreement, "run", lambda args: found.append(reading.read_table(args)))

    def read(line):
        run(line)
        return found.pop()

    return read


def assert_read(answers, items, annotators, n_answers, classes, alpha=None):
    people = None if answers.anonymous else (answers.per_annotator > 0).sum()
    assert ((answers.per_item > 0).sum(), people) == (items, annotators)
    assert (answers.n_answers, len(answers.classes)) == (n_answers, classes)
    if alpha is not None:  # Krippendorff's nominal α, from its definition
        votes = answers.votes()[answers.per_item > 1]
        size, total = votes.sum(axis=1), votes.sum(axis=0)
        observed = ((size**2 - (votes**2).sum(axis=1)) / (size - 1)).sum()
        expected = (total.sum() ** 2 - total @ total) / (total.sum() - 1)
        assert 1 - observed / expected == pytest.approx(alpha, abs=5e-4)


@pytest.mark.parametrize("arguments", RIGHT)
def test_read_rightly(read, arguments):
    assert_read(read(f"agreement {arguments}"), *RIGHT[arguments])


@pytest.mark.parametrize("file", ASKED)
def test_each_printed_command_runs_and_the_first_is_right(run, read, file):
    shutil.copy(file, f"ann's {file}")
    error = run(f'agreement "ann\'s {file}" --json', 1).err
    offers = re.findall(r"(?m)^  \((.*), \d+ classes; (on item .*)\):\n +malr (.*)", error)
    assert 2 <= len(offers) == error.count("    malr ") <= 3
    for size, example, command in offers:
        understood = "\n".join(reading.understood(read(command)))
        assert "--json" in command and size in understood and example in understood
    assert_read(read(offers[0][2]), *ASKED[file])


@pytest.mark.parametrize(
    ("files", "kappa"),
    [
        ("label_studio_task_field.csv", 0.109),
        ("per_annotator_a.csv per_annotator_b.csv", 0.5),
        ("r_na_rows.csv", 0.1),
    ],
)
def test_kappa(run, files, kappa):
    printed = json.loads(run(f"agreement --json {files}").out)
    assert printed["cohen_kappa"] == pytest.approx(kappa, abs=5e-4 if kappa != 0.1 else 5e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("drop_annotator.csv --ignore r2", "--ignore 'r2' names no column.* --drop"),
        ("drop_annotator.csv --ignore typo", "--ignore 'typo' names no column"),
        ("drop_annotator.csv --drop r9", "--drop 'r9' is none of"),
        ("drop_annotator.csv --missing NA", "--missing 'NA' matches no label"),
        ("drop_annotator.csv --question tone", "question 'tone'"),
        ("drop_annotator.csv --sheet one", "--sheet is for workbooks"),
        ("drop_annotator.csv --records one", "--records is for JSON"),
        ("drop_annotator.csv --columns Q*", r"--columns 'Q\*' is none of 'item'"),
        ("nested_instances.json --records rows", "no list called 'rows'.* 'instances'"),
        ("vote_counts.csv --drop 1", "--drop needs annotators' names"),
        ("zooniverse_classifications.csv --question T2", "no question 'T2', only 'T0', 'T1'"),
        ("zooniverse_two_versions.csv --question T0", "several questions"),
        ("doccano_a.jsonl doccano_a.jsonl", "same file is given twice"),
    ],
)
def test_refusals_name_the_cause(run, arguments, message):
    assert re.search(message, run(f"agreement {arguments}", 1).err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("multi_choice_cells.csv", r"one class: their set, joined by ' \+ '"),
        ("label_studio_several_choices.csv", r"'Neg \+ Pos'"),
        ("label_studio_rejected.json", "Left out 6 of 18 entries: 6 rejected"),
        ("ordinal_ratings.csv --level ordinal", r"krippendorff_alpha +0.80(0[5-9]|1[0-4])"),
        ("vote_counts.csv", "no verdicts"),
        ("tags_trailing_tab.tsv", r"ann +bob"),
    ],
)
def test_what_agreement_says(run, arguments, message):
    assert re.search(message, "".join(run(f"agreement {arguments}")))


@pytest.mark.parametrize(
    "file", ["vote_counts.csv", "qualtrics_metadata.csv", "prodigy_choice.jsonl"]
)
def test_fit_reads_as_agreement_does(run, tmp_path, file):
    run(f"fit {file} --out '{tmp_path}/my out'")
    assert pd.read_csv(tmp_path / "my out/items.csv")["n_answers"].sum() == RIGHT[file][2]


def test_ground_truth_is_offered_as_gold(run, tmp_path):
    file = "label_studio_ground_truth.json"
    assert "give this file as --gold too" in run(f"fit {file} --gold {file} --out '{tmp_path}'").out
    assert pd.read_csv(tmp_path / "items.csv")["gold"].tolist() == [True] * 6


def test_ignore_may_name_a_column_of_the_features_alone(run):
    features = pd.DataFrame({"item": [f"i{n}" for n in range(10)], "f": range(10), "genre": "pop"})
    features.to_csv("features.csv", index=False)
    run("fit drop_annotator.csv --features features.csv --ignore genre --out out")
