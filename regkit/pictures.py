"""Putting a figure on the page: as a picture with alt text, or under a slider.

Lectures reach these through `regkit.plots`.
"""

import base64
import html
import io
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

_DPI = 180  # shown at half this, so that figures are sharp on dense screens


def show(alt: str) -> None:
    """Display the current figure and close it. `alt` tells a reader who cannot see it its point."""
    if not plt.get_fignums():
        raise ValueError("There is no figure to show: call plots.figure() in the same cell.")
    fig = plt.gcf()
    plt.close(fig)
    display(_Picture(_render(fig), alt))


def slider(
    draw: Callable[[Any], object],
    values: Iterable[Any],
    *,
    start: Any = None,
    label: str,
    alt: str,
) -> None:
    """Display the figure that `draw(value)` makes, under a slider that moves through `values`.

    `draw` calls `figure` and not `show`. The slider starts at the value nearest `start` (by default
    the middle one), and that figure is the still picture for readers who have no kernel.
    """
    frames = Frames(draw, values, start)
    still = _Picture(frames.first, alt)
    control = ipywidgets.SelectionSlider(
        options=[(text, position) for position, text in enumerate(frames.labels)],
        value=frames.start,
        description=label,
        style={"description_width": "initial"},
        layout={"width": "460px", "max_width": "95%"},
    )
    # Not on the Image, which JupyterLab then fails to display; nor as an argument, which Colab's
    # ipywidgets 7 does not take.
    control.tooltip = alt
    image = ipywidgets.Image(value=still.png, width=still.width)
    problem = ipywidgets.HTML(layout={"display": "none"})

    def redraw(_change: object) -> None:
        try:
            image.value = _png(frames.at(control.value), compress_level=1)
        except Exception as error:  # in a callback it would reach only the log console
            text = f"At {label} = {control.label}, {type(error).__name__}: {error}"
            problem.value = f'<span style="color: firebrick">{html.escape(text)}</span>'
            problem.layout.display, image.layout.visibility = None, "hidden"
        else:
            problem.value = ""
            problem.layout.display, image.layout.visibility = "none", None

    control.observe(redraw, "value")
    still.widget = ipywidgets.VBox([control, problem, image])
    display(still)


class Frames:
    """The pictures that a slider moves through, in a notebook or on the site."""

    def __init__(
        self, draw: Callable[[Any], object], values: Iterable[Any], start: Any = None
    ) -> None:
        self._draw, self._values = draw, list(values)
        if not self._values:
            raise ValueError("values is empty: give the slider the values to move through.")
        self.labels = [f"{v:.4g}" if isinstance(v, float) else str(v) for v in self._values]
        self.start = len(self._values) // 2 if start is None else _nearest(self._values, start)
        for end in (0, -1):  # a slider usually breaks at its ends: fail now if so
            _drawn(draw, self._values[end])
        fig = _drawn(draw, self._values[self.start])
        self._ylims = [ax.get_ylim() for ax in fig.axes]
        self.first = _render(fig)
        self._boxes = [ax.get_position(original=True) for ax in fig.axes]

    def at(self, position: int) -> Image.Image:
        fig = _drawn(self._draw, self._values[position])
        # With the same y ticks the first layout still fits: it saves time, and nothing jumps.
        if [ax.get_ylim() for ax in fig.axes] == self._ylims:
            fig.set_layout_engine(None)
            for ax, box in zip(fig.axes, self._boxes, strict=True):
                ax.set_position(box)
        return _render(fig)


def _nearest(values: Sequence[Any], start: Any) -> int:
    if start in values:
        return values.index(start)
    if all(isinstance(value, Real) for value in [start, *values]):
        nearest = int(np.argmin(abs(np.array(values) - start)))
        if min(values) < start < max(values) or np.isclose(values[nearest], start, atol=0):
            return nearest
    raise ValueError(f"start={start!r} is not within the values, {values[0]} to {values[-1]}.")


def _drawn(draw: Callable[[Any], object], value: Any) -> Figure:
    """Return the figure that draw(value) makes, closed so that Jupyter does not show it too."""
    before = set(plt.get_fignums())
    try:
        draw(value)
    finally:
        made = [plt.figure(number) for number in plt.get_fignums() if number not in before]
        for fig in made:
            plt.close(fig)
    if len(made) != 1:
        raise ValueError("draw must call plots.figure() once, and must not call plots.show().")
    return made[0]


def _render(fig: Figure) -> Image.Image:
    fig.set_dpi(_DPI)
    canvas = FigureCanvasAgg(fig)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _png(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "png", **options)
    return file.getvalue()


class _Picture:
    """One cell output: a PNG, its alt text and, for a slider, the live widget."""

    def __init__(self, image: Image.Image, alt: str) -> None:
        if not isinstance(alt, str) or not alt.strip():
            raise ValueError("alt must be a sentence that says what the figure shows.")
        self.alt = alt
        self.width = image.width // 2
        self.widget: ipywidgets.Widget | None = None
        # Notebooks are committed, and a palette makes the file about a third of the size.
        # Without the k-means pass, pale fills change hue.
        self.png = _png(image.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1), compress_level=9)

    def __repr__(self) -> str:
        return self.alt

    def _repr_mimebundle_(self, **_options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        png = base64.b64encode(self.png).decode()
        data: dict[str, Any] = {"image/png": png, "text/plain": self.alt}
        if self.widget:  # version 2 of the widget protocol, which ipywidgets 7 and 8 both speak
            view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
            data["application/vnd.jupyter.widget-view+json"] = view
        return data, {"image/png": {"alt": self.alt, "width": self.width}}
