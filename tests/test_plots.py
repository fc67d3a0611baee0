import base64
import io
import subprocess
import sys
from itertools import combinations

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from PIL import Image

from regkit import plots

WIDGET = "application/vnd.jupyter.widget-view+json"


@pytest.fixture(autouse=True)
def shown(monkeypatch):
    """The outputs that a notebook would have received."""
    outputs = []
    monkeypatch.setattr("regkit.pictures.display", outputs.append)
    plt.switch_backend("agg")
    with plt.rc_context():
        yield outputs
    plt.close("all")


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def draw_line(slope):
    ax = plots.figure("x", "y", xlim=(0, 1), ylim=(0, 10))
    plots.curve(ax, lambda x: slope * x)


def draw_cloud():
    plots.points(plots.figure("x", "y"), *np.random.default_rng(0).standard_normal((2, 1000)))


def test_a_list_gives_one_value_per_panel():
    left, right = plots.figure(["a", "b"], "y", xlim=[2, 3], yscale=[None, "log"])
    assert [ax.get_xlabel() for ax in (left, right)] == ["a", "b"]
    assert [ax.get_ylabel() for ax in (left, right)] == ["y", ""]
    assert [ax.get_yscale() for ax in (left, right)] == ["linear", "log"]
    assert left.get_xlim() == right.get_xlim() == (2, 3)


def test_rows_put_panels_above_one_another():
    a, b, c = (ax.get_position() for ax in plots.figure("x", "y", ["a", "b", "c"], rows=(2, 1)))
    assert a.y0 == b.y0 > c.y1
    assert (c.x0, c.x1) == pytest.approx((a.x0, b.x1))


@pytest.mark.parametrize(
    ("xlim", "expected"),
    [((1e-4, 1), {"10⁻⁴", "0.01", "1"}), ((1.5, 8), {"2", "5"}), ((1e4, 1e5), {"2×10⁴"})],
)
def test_log_axes_have_plain_ticks_however_short(xlim, expected):
    ax = plots.figure("x", "y", xscale="log", xlim=xlim)
    assert expected <= {text.get_text() for text in ax.get_xticklabels()}


def test_curve_spans_the_data_or_else_the_limits():
    free, fixed = plots.figure("x", "y", ["", ""], xlim=[None, (1, 100)], xscale=[None, "log"])
    for ax in (free, fixed):
        plots.points(ax, [2, 5], [0, 1])
        plots.curve(ax, np.square)
    assert free.lines[0].get_xydata()[[0, -1]].tolist() == [[2, 4], [5, 25]]
    np.testing.assert_allclose(fixed.lines[0].get_xdata()[[0, 150, -1]], [1, 10, 100])


def test_band_lies_between_its_curves():
    ax = plots.figure("x", "y", xlim=(0, 1))
    plots.band(ax, lambda x: (x - 1, x + 1))
    x, y = ax.collections[0].get_paths()[0].vertices.T
    np.testing.assert_allclose(abs(y - x), 1)


def test_residual_squares_are_square_on_the_page():
    ax, _ = plots.figure("x", "y", ["", ""], xlim=(0, 3), ylim=(0, 500))
    plots.residuals(ax, [1, 2], [100, 300], [150, 200], squares=True)
    plots.show("Squares.")
    small, big = (p.get_extents(ax.transData).size for p in ax.collections[-1].get_paths())
    np.testing.assert_allclose([small, big / 2], small[0])


def test_ellipse_is_at_the_stated_mahalanobis_distance():
    ax, cov = plots.figure("w1", "w2"), np.array([[4, -1.5], [-1.5, 1]])
    plots.ellipse(ax, (1, 2), cov, radii=(1, 3), label="posterior")
    for line, radius in zip(ax.lines, (1, 3), strict=True):
        u = line.get_xydata() - (1, 2)
        np.testing.assert_allclose(np.sum(u @ np.linalg.inv(cov) * u, axis=1), radius**2)
    assert ax.get_legend_handles_labels()[1] == ["posterior"]


def test_histogram_has_area_one():
    ax = plots.figure("x", "density")
    plots.histogram(ax, np.linspace(0, 4, 4000), lambda x: 0.25)
    assert ax.patches[0].get_xy()[:, 1].max() == pytest.approx(0.25, rel=0.02)
    assert set(ax.lines[0].get_ydata()) == {0.25}


def test_paths_names_the_largest_weights_in_order_without_overlap():
    ax, lams = plots.figure("λ", "weight", xscale="log"), np.geomspace(0.01, 100, 9)
    plots.paths(ax, lams, np.outer(1 / (1 + lams), [5.01, 0.1, -4, 5, 5.02]), "abcde", top=4)
    plots.show("Paths.")
    boxes = {text.get_text(): text.get_window_extent() for text in ax.texts}
    assert sorted(boxes, key=lambda name: boxes[name].y0) == ["c", "d", "a", "e"]
    assert not any(a.overlaps(b) for a, b in combinations(boxes.values(), 2))
    assert boxes["c"].y0 < ax.transData.transform((0.01, -4 / 1.01))[1] < boxes["c"].y1


def test_a_label_sits_on_the_side_asked_for():
    ax = plots.diagram((0, 2), (0, 2))
    plots.mark(ax, (1, 1), "here", side="below left")
    plots.show("A point.")
    assert (ax.texts[0].get_window_extent().max < ax.transData.transform((1, 1))).all()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda ax: plots.figure(["a", "b"], "y", ["1", "2", "3"]), "one entry per panel"),
        (lambda ax: plots.figure("x", "y", ["a", "b"], rows=2), "share out the 2 panels"),
        (lambda ax: plots.label(ax, (0, 0), "text", side="top"), "above, below"),
        (lambda ax: plots.ellipse(ax, (0, 0, 0), np.eye(3)), "pick two weights"),
        (lambda ax: plots.ellipse(ax, (0, 0), [[1, 2], [2, 1]]), "positive semidefinite"),
        (lambda ax: plots.paths(ax, [1, 2, 3], np.ones((2, 3))), "one row per λ"),
        (lambda ax: plots.show(" "), "alt must be"),
        (lambda ax: [plots.show("Once."), plots.show("Twice.")], "no figure"),
        (lambda ax: plots.slider(draw_line, [], label="w", alt="A."), "empty"),
        (lambda ax: plots.slider(draw_line, [1, 2], start=5, label="w", alt="A."), "not within"),
        (lambda ax: plots.slider(abs, [1, 2], label="w", alt="A."), "must call plots.figure"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake(plots.figure("x", "y"))


def test_show_gives_one_small_repeatable_bundle(shown):
    for _ in range(2):
        draw_cloud()
        plots.show("A cloud.")
    first, second = (output._repr_mimebundle_() for output in shown)
    assert first == second
    data, metadata = first
    png = base64.b64decode(data.pop("image/png"))
    assert data == {"text/plain": "A cloud."}
    assert metadata == {"image/png": {"alt": "A cloud.", "width": pixels(png).shape[1] // 2}}
    assert len(png) < 60_000
    assert pixels(png)[0, 0].tolist() == [255, 255, 255]
    assert not plt.get_fignums()


def test_slider_redraws_what_show_would_draw(shown):
    plots.slider(draw_line, np.geomspace(0.1, 10, 5), start=3, label="slope", alt="A line.")
    control, _, image = shown[0].widget.children
    assert control.label == "3.162"
    control.label = "10"
    draw_line(10)
    plots.show("A steeper line.")
    assert abs(pixels(image.value) - pixels(shown[1].png)).max() < 30  # the still has a palette
    assert abs(pixels(image.value) - pixels(shown[0].png)).max() > 200
    assert not plt.get_fignums()


def test_an_error_under_the_slider_is_shown_and_then_cleared(shown):
    def draw(value):
        draw_line(1)
        return 1 / value

    plots.slider(draw, [-1, 0, 1], start=1, label="w", alt="A line.")
    control, problem, image = shown[0].widget.children
    control.label = "0"
    assert "At w = 0, ZeroDivisionError" in problem.value
    assert (problem.layout.display, image.layout.visibility) == (None, "hidden")
    assert not plt.get_fignums()
    control.label = "-1"
    assert (problem.layout.display, image.layout.visibility) == ("none", None)

    with pytest.raises(ZeroDivisionError):  # at an end, it fails the cell itself
        plots.slider(draw, [0, 1, 2], start=1, label="w", alt="A line.")


def test_a_stored_notebook_without_widgets_passes_strict_nbval(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = [
        "from regkit import plots\n"
        "def draw(w): plots.curve(plots.figure('x', 'y'), lambda x: w * x)\n"
        "draw(1)\n"
        "plots.show('A line.')",
        "plots.slider(draw, [1, 2, 3], label='w', alt='A line that turns.')",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    NotebookClient(notebook, kernel_name="python3", store_widget_state=False).execute()
    (still,), (live,) = (cell.outputs for cell in notebook.cells)
    assert live.data.pop(WIDGET)["model_id"]
    assert set(still.data) == set(live.data) == {"image/png", "text/plain"}
    assert live.data["text/plain"] == live.metadata["image/png"]["alt"] == "A line that turns."

    nbformat.write(notebook, tmp_path / "figures.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "figures.ipynb"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout


def test_without_the_lab_extra_the_import_says_how_to_get_it():
    code = "import sys; sys.modules['ipywidgets'] = None; import regkit.plots"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[lab]"' in result.stderr.splitlines()[-1]
