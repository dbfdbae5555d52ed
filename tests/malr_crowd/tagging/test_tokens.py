import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from malr_crowd.readers.spans import Document, Span
from malr_crowd.tagging.passages import cut, spans_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Bo's U.S. trip cost $1,000.50. Fine!",
            "Dr . Bo 's U.S. trip cost $ 1,000.50 .|Fine !",
        ),
        ("\ufeffwell-known\r\ndon't", "well-known|don't"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("北京 ok。好", "北 京 ok 。|好"),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert "|".join(" ".join(p.words) for p in cut(Document("", text, {}))) == expected


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("aB .\n,'s北😀\u0301", min_size=1), st.data())
def test_any_span_survives_being_tags(text, data):
    filled = [n for n, character in enumerate(text + "x") if not character.isspace()]
    start, last = sorted(data.draw(st.sampled_from(filled)) for _ in range(2))
    span = Span(start, last + 1, "X")
    passages = cut(Document("", text + "x", {"a": [span]}))
    tags = [passage.tags(passage.spans["a"]) for passage in passages]
    assert [found for own in spans_of(passages, tags) for found in own] == [span]
    assert "".join(word for p in passages for word in p.words) == "".join((text + "x").split())
