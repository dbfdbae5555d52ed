import pytest
from IPython.display import Image
from matplotlib.figure import Figure

from malr_utils import notebook


@pytest.fixture
def shown(monkeypatch):
    shown = []
    monkeypatch.setattr(notebook, "display", shown.append)
    return shown


def recording(calls):
    def draw(height, width=2):
        calls.append((height, width))
        figure = Figure((1, 1))
        figure.subplots().bar(0, height, width)
        return figure

    return draw


def test_with_no_reader_there_is_one_picture_at_the_defaults(shown):
    calls = []
    notebook.slider(recording(calls), height=range(3, 6), width=[1, 2])
    assert calls == [(3, 2)] and [type(thing) for thing in shown] == [Image]


def test_moving_a_slider_changes_the_picture_and_draws_each_once(shown, monkeypatch):
    monkeypatch.setattr(notebook, "_reader_is_present", lambda: True)
    calls = []
    notebook.slider(recording(calls), height=range(3, 6), width=[1, 2])
    height, _, _, picture = shown[0].children
    first = bytes(picture.value)
    height.value = 5
    assert bytes(picture.value) != first
    height.value = 3
    assert bytes(picture.value) == first and calls == [(3, 2), (5, 2)]
