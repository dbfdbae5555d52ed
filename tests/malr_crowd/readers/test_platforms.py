"""One made-up crowd, in each form that each platform exports."""

import json

import numpy as np
import pandas as pd
import pytest

from malr_crowd.readers import read_answers

PETS, PEOPLE = ["cat", "dog", "bird"], ["ann", "bo", "cy"]
TEXTS = [f"A few words on day {n}" for n in range(6)]
SAID = [(n, who, PETS[(n + (n == 2 * k)) % 3]) for n in range(6) for k, who in enumerate(PEOPLE)]
EXPECTED = sorted((TEXTS[n], who, pet) for n, who, pet in SAID)
BOX = {"left": 1, "top": 2, "width": 3, "height": 4, "label": "cat"}


def turk(answer):
    return [
        {"HITId": f"H{n}", "WorkerId": who, "Input.text": TEXTS[n], **answer(pet)}
        for n, who, pet in SAID
    ]


def task_answers(answer):
    return turk(lambda pet: {"Answer.taskAnswers": json.dumps([answer(pet)])})


def turk_slots(shown, asked):
    rows = {}
    for n, who, pet in SAID:
        row = rows.setdefault((n // 3, who), {"HITId": f"H{n // 3}", "WorkerId": who})
        row |= {shown.format(n % 3): TEXTS[n], asked.format(n % 3): pet}
    return list(rows.values())


def studio_flat(value, **more):
    return [
        {"text": TEXTS[n], "id": n, "pet": value(pet), "annotator": who, "annotation_id": number}
        | {"lead_time": number / 7, "label": PETS[n % 3], **more}
        for number, (n, who, pet) in enumerate(SAID)
    ]


def studio_tasks(*results):
    def annotation(who, pet):
        return {"completed_by": {"email": who}, "result": [result(pet) for result in results]}

    return [
        {
            "id": n,
            "data": {"text": text},
            "annotations": [annotation(*s[1:]) for s in SAID if s[0] == n],
        }
        for n, text in enumerate(TEXTS)
    ]


def prodigy(answer):
    return [
        {"text": TEXTS[n], "_input_hash": -n, "_task_hash": n, "_session_id": who, **answer(pet)}
        for n, who, pet in SAID
    ]


def zooniverse(tasks):
    return [
        {"classification_id": 1, "user_name": who, "user_id": None, "workflow_id": 5}
        | {"annotations": json.dumps(tasks(pet)), "subject_ids": n}
        | {"subject_data": json.dumps({n: {"retired": None, "text": TEXTS[n]}})}
        for n, who, pet in SAID
    ]


def choice(pet):
    return {"from_name": "pet", "type": "choices", "value": {"choices": [pet]}}


def typed(pet):
    return {"from_name": "why", "type": "textarea", "value": {"text": [pet]}}


XML = "<QuestionFormAnswers><Answer><QuestionIdentifier>pet</QuestionIdentifier>"
XML += "<FreeText>{}</FreeText></Answer></QuestionFormAnswers>"
READ = {
    "turk classifier.csv": task_answers(lambda pet: {"pet": {"label": pet}}),
    "turk buttons.csv": task_answers(lambda pet: {p: {"on": p == pet} for p in PETS}),
    "turk boxes ticked.csv": turk(lambda pet: {f"Answer.{p}.on": p == pet for p in PETS}),
    "turk one label in a list.csv": task_answers(lambda pet: {"pet": {"labels": [pet]}}),
    "turk with a comment.csv": turk(lambda pet: {"Answer.Q1": pet, "Answer.comments": pet[0]}),
    "turk slots.csv": turk_slots("Input.text_{}", "Answer.pet{}.label"),
    "turk api.json": {"Assignments": turk(lambda pet: {"Answer": XML.format(pet)})},
    "toloka.csv": [
        {"INPUT:text": TEXTS[n], "OUTPUT:pet": pet, "GOLDEN:pet": "cat", "HINT:text": None}
        | {"ASSIGNMENT:task_id": n, "ASSIGNMENT:worker_id": who}
        for n, who, pet in SAID
    ],
    "studio min.json": studio_flat(str),
    "studio min with choices.json": studio_flat(lambda pet: {"choices": [pet]}),
    "studio taxonomy.csv": studio_flat(lambda pet: json.dumps([{"taxonomy": [[pet]]}])),
    "studio with a remark.json": studio_tasks(choice, typed),
    "prodigy.json": prodigy(lambda pet: {"accept": [pet], "answer": "accept"}),
    "crowdflower.csv": [
        {"_unit_id": n, "_golden": n == 0, "_worker_id": who, "_country": who[0], "pet": pet}
        | {"orig__golden": None, "pet_gold": "cat", "pet_gold_reason": None, "text": TEXTS[n]}
        for n, who, pet in SAID
    ],
    "zooniverse survey.csv": zooniverse(lambda pet: [{"task": "T0", "value": [{"choice": pet}]}]),
    "zooniverse combo.csv": zooniverse(
        lambda pet: [{"task": "T2", "value": [{"task": "T0", "value": pet}]}]
    ),
    "zooniverse with marks.csv": zooniverse(
        lambda pet: [{"task": "T0", "value": [pet]}, {"task": "T1", "value": [{"x": 1, "y": 2}]}]
    ),
}
REFUSED = {
    "turk.csv": (
        task_answers(
            lambda pet: {"found": {"boundingBoxes": [BOX], "inputImageProperties": {"width": 9}}}
        ),
        "boxes",
    ),
    "turk spans.csv": (task_answers(lambda p: {"r": {"entities": [{"startOffset": 0}]}}), "spans"),
    "turk speech.csv": (
        [row | {"Answer.said": row["Input.text"]} for row in turk(lambda pet: {})],
        "transcription",
    ),
    "studio typed.json": (studio_tasks(typed), "transcription"),
    "studio boxes.json": (studio_tasks(lambda pet: {"value": {"x": 1, "choices": [pet]}}), "boxes"),
    "studio spans.csv": (
        studio_flat(lambda pet: json.dumps([{"start": 0, "labels": [pet]}])),
        "spans",
    ),
    "prodigy.json": (prodigy(lambda pet: {"spans": [{"start": 0}], "answer": "accept"}), "spans"),
    "doccano.json": ([{"id": 1, "text": "Ada", "label": [[0, 3, "PER"]], "Comments": []}], "spans"),
    "zooniverse.csv": (zooniverse(lambda pet: [{"task": "T0", "value": [{"x": 1}]}]), "boxes"),
    "crowdflower.csv": ([{"_unit_id": 1, "_trusted_judgments": 3, "pet": "cat"}], "aggregated"),
    "coco.json": ({"images": [], "annotations": [{"id": 1, "bbox": [1, 2, 3, 4]}]}, "boxes"),
}


@pytest.fixture
def save(tmp_path):
    def save(name, rows):
        is_json = name.endswith(".json")
        (tmp_path / name).write_text(
            json.dumps(rows) if is_json else pd.DataFrame(rows).to_csv(index=False)
        )
        return tmp_path / name

    return save


def by_text(answers):
    frame = answers.to_frame()
    frame["item"] = frame["item"].map(answers.item_data["text"])
    return sorted(frame.itertuples(index=False, name=None))


@pytest.mark.parametrize("name", READ)
def test_exports_need_no_flags(save, name):
    path = save(name, READ[name])
    assert by_text(read_answers(path, text="text")) == by_text(read_answers(path)) == EXPECTED
    if name.endswith(".csv"):
        assert by_text(read_answers(pd.read_csv(path))) == EXPECTED


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_not_read_is_refused_by_name(save, name):
    rows, kind = REFUSED[name]
    with pytest.raises(ValueError, match=f"(holds [^.]*|is [^.]*){kind}"):
        read_answers(save(name, rows))


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_doccano_projects_that_number_the_texts_differently(save, suffix):
    def row(n, k, pet):
        label = [pet] if suffix == ".json" else pet
        return {"id": (n + k) % 6, "text": TEXTS[n], "label": label, "Comments": None}

    paths = [
        save(name + suffix, [row(n, k, pet) for n, who, pet in SAID if who == name])
        for k, name in enumerate(PEOPLE)
    ]
    assert by_text(read_answers(paths)) == EXPECTED


def test_label_studio_run_by_each_annotator_alone(save):
    rows = studio_flat(str)
    paths = [
        save(f"{who}.csv", [row | {"annotator": 1} for row in rows if row["annotator"] == who])
        for who in PEOPLE
    ]
    assert by_text(read_answers(paths)) == EXPECTED


def test_prodigy_asks_yes_or_no_about_each_label(save):
    def about(label):
        return prodigy(lambda p: {"label": label, "answer": "accept" if p == label else "reject"})

    path = save("binary.json", about("cat") + about("dog"))
    with pytest.raises(ValueError, match="question='cat'"):
        read_answers(path)
    expected = [(*said, "accept" if pet == "dog" else "reject") for *said, pet in EXPECTED]
    assert by_text(read_answers(path, question="dog")) == expected


def test_a_zooniverse_question_by_its_wording_and_workflow(save):
    rows = zooniverse(lambda pet: [{"task": "T0", "task_label": "Which pet?", "value": pet}])
    others = zooniverse(lambda pet: [{"task": "T0", "task_label": "How many?", "value": "2"}])
    path = save("both.csv", rows + [row | {"workflow_id": 6} for row in others])
    for question in "5:T0", "Which pet?":
        assert by_text(read_answers(path, question=question)) == EXPECTED


def test_label_studio_ratings_are_numbers_in_order(save):
    rows = studio_flat(lambda pet: json.dumps([{"rating": 8 + PETS.index(pet)}]))
    answers = read_answers(save("stars.csv", rows))
    assert answers.ordered and np.array_equal(answers.classes, ["8", "9", "10"])


def argilla(responses):
    def said(n):
        return [(who, pet, "submitted") for k, who, pet in SAID if k == n] + [
            ("di", "cat", "draft")
        ]

    return [{"text": text, **responses(text, said(n))} for n, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    "responses",
    [
        lambda text, said: {"pet": [{"user_id": u, "value": v, "status": s} for u, v, s in said]},
        lambda text, said: {
            "fields": {"text": text},
            "responses": [
                {"user_id": u, "values": {"pet": {"value": v}}, "status": s} for u, v, s in said
            ],
        },
    ],
    ids=["a column for each question", "by user"],
)
def test_argilla_1(save, responses):
    answers = read_answers(save("argilla.json", argilla(responses)))
    assert by_text(answers) == EXPECTED and answers.left_out == (("draft", 6),)


def test_broken_xml_is_tallied(save):
    rows = turk(lambda pet: {"Answer": XML.format(pet)})
    rows[1]["Answer"] = rows[1]["Answer"][:-5]
    answers = read_answers(save("api.json", {"Assignments": rows}))
    assert (answers.n_answers, answers.left_out) == (17, (("not understood", 1),))


def test_prodigy_sessions_named_by_their_time_are_not_people(save):
    rows = prodigy(lambda pet: {"accept": [pet], "answer": "accept"})
    timed = [row | {"_session_id": f"2024-03-0{n // 6 + 1}_10-00-00"} for n, row in enumerate(rows)]
    with pytest.raises(ValueError, match="times at which sessions began"):
        read_answers(save("all.json", timed))
    paths = [save(f"{who}.json", timed[k::3]) for k, who in enumerate(PEOPLE)]
    assert by_text(read_answers(paths)) == EXPECTED


def test_label_studio_uploads_of_one_image_are_one_item(save):
    def task(n, k, pet):
        image = f"/data/upload/{k}/{k}a1b2c3d-{n}.jpg"
        said = [{"completed_by": 1, "result": [choice(pet)]}]
        return {"id": 10 * k + n, "data": {"image": image}, "annotations": said}

    paths = [
        save(f"{name}.json", [task(n, k, pet) for n, who, pet in SAID if who == name])
        for k, name in enumerate(PEOPLE)
    ]
    answers = read_answers(paths)
    assert answers.items[0] == "0.jpg" and answers.per_item.tolist() == [3] * 6


def test_qualtrics_with_other_questions_and_a_preview(save):
    own = {"StartDate": "2024-03-01", "Status": 0, "Q7": 2}
    rows = [
        own | {"ResponseId": who} | {f"Q5_{n}": PETS.index(p) for n, w, p in SAID if w == who}
        for who in PEOPLE
    ]
    path = save("survey.csv", [*rows, rows[0] | {"ResponseId": "me", "Status": 1}])
    with pytest.raises(ValueError, match="other questions") as error:
        read_answers(path)
    answers = read_answers(path, **error.value.readings[0][1])
    assert (answers.n_answers, answers.left_out) == (18, (("preview", 6),))
    assert answers.annotators.tolist() == PEOPLE
