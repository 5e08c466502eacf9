import io

import matplotlib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib._pylab_helpers import Gcf

from nbonline.core.panel import Image, Panel, Series
from nbonline.views.figure import draw
from nbonline.views.style import arranged, shading
from tests.views.gallery import AWKWARD, gallery

pytestmark = pytest.mark.filterwarnings("error")
T = np.arange(1.0, 101.0)


@pytest.mark.parametrize(("kind", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_every_feature_exports(kind, magic):
    file = io.BytesIO()
    draw(gallery()).savefig(file, format=kind)
    assert file.getvalue().startswith(magic)


def test_text_stays_text():
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw(gallery()[2:3]).savefig(file, format="svg")
    for name in AWKWARD:
        assert f">{name.replace('<', '&lt;').replace('>', '&gt;')}</text>" in file.getvalue()


def test_pyplot_never_hears_of_the_figure():
    before = Gcf.get_num_fig_managers()
    assert draw(gallery()[:1])._repr_png_()[0].startswith(b"\x89PNG")
    assert Gcf.get_num_fig_managers() == before


@pytest.mark.parametrize(("factor", "in_view"), [(2, True), (50, False)])
def test_only_a_near_bound_stretches_the_axis(factor, in_view):
    series = [Series("regret", T, T), Series("bound", T, factor * T, "dashed", scales=False)]
    axes = draw([Panel("Regret", series)]).axes[0]
    assert (axes.get_ylim()[1] >= factor * 100) == in_view
    assert axes.get_legend().get_texts()[1].get_text() == ("bound" if in_view else "bound ↑5k")


def test_stacked_areas_rest_on_each_other():
    first, second = arranged(Panel("", [Series("", T, T, "stacked")] * 2))
    np.testing.assert_array_equal([first.low, second.low, second.y], [0 * T, T, 2 * T])


def test_signed_shading_is_clear_at_zero():
    shades = shading(Image(np.array([[-1.0, 4.0]]), (0, 1, 0, 1)))
    assert (shades.edges[0], shades.edges[-1]) == (-4, 4)
    assert shades.colours[np.searchsorted(shades.edges, 0) - 1, 3] == pytest.approx(0)


@settings(max_examples=12)
@given(
    st.lists(st.sampled_from([0, -1, 1e-300, 3, 1e200, np.nan, np.inf]), max_size=3),
    st.sampled_from(["signed", "magnitude", "contours"]),
    st.booleans(),
)
def test_degenerate_values_still_draw(values, style, log):
    y = np.array(values, float)
    image = Image(np.array([y, y]), (0, 1, 0, 1), style)
    curve = Panel("", [Series("y", np.arange(len(y), dtype=float), y)], xlog=log, ylog=log)
    figure = draw([curve, Panel("", image=image)])
    figure.canvas.draw()
    assert np.isfinite(figure.axes[0].get_ylim()).all()


def test_a_ghost_far_below_does_not_stretch_the_axis():
    series = [Series("real", T, T), Series("what if", T, -50 * T, "ghost", scales=False)]
    assert draw([Panel("Weights", series)]).axes[0].get_ylim()[0] > -10
