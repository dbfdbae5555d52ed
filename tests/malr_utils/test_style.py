import io

import matplotlib as mpl

from malr_utils import results
from malr_utils.plots.paper import workers_figure


def test_a_figure_has_our_look_and_leaves_the_users_settings_alone():
    with mpl.rc_context({"font.size": 20}):
        before, pdf = dict(mpl.rcParams), io.BytesIO()
        figure = workers_figure(results.load("workers"))
        figure.savefig(pdf, format="pdf")
        assert dict(mpl.rcParams) == before
    assert {label.get_fontsize() for label in figure.axes[0].get_xticklabels()} == {9}
    assert b"/Type3" not in pdf.getvalue()
