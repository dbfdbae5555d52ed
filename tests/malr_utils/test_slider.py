import ipywidgets
import pytest
from IPython.display import Image
from matplotlib.figure import Figure

from malr_utils import notebook


@pytest.fixture
def shown(monkeypatch):
    shown = []
    monkeypatch.setattr(notebook, "display", lambda thing, **_: shown.append(thing))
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


@pytest.fixture
def controls(monkeypatch):
    """With a reader present: the sliders, the status line, the messages and the picture."""
    controls, box = [], ipywidgets.VBox
    monkeypatch.setattr(notebook, "_reader_is_present", lambda: True)
    monkeypatch.setattr(ipywidgets, "VBox", lambda parts: controls.extend(parts) or box(parts))
    return controls


def test_moving_a_slider_changes_a_widget_and_draws_each_picture_once(shown, controls):
    calls = []
    notebook.slider(recording(calls), height=range(3, 6), width=[1, 2])
    first, picture = shown[0]["image/png"], controls[-1]  # a saved notebook keeps the first
    controls[0].value = 5
    assert picture.value != first
    controls[0].value = 3
    assert picture.value == first and calls == [(3, 2), (5, 2)]


def test_a_slider_says_that_it_is_working_only_while_it_draws(shown, controls):
    notebook.slider(recording([]), height=range(3, 6))
    height, status, *_ = controls
    said = []
    status.observe(lambda change: said.append(change.new), "value")
    height.value = 4
    assert said == ["Working…", ""]
