"""The course's figures: one palette, one look, and a few marks drawn from arrays and functions.

A figure cell calls `figure`, draws on the panels it returns, and ends with `show`. A panel is an
ordinary matplotlib Axes, and each mark passes further keywords on to matplotlib.
"""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# On a slow first import matplotlib announces its font cache, which would land in a cell's output.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: "building the font cache" not in record.getMessage()
)

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgb, to_rgba
    from matplotlib.patheffects import withStroke
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
    from matplotlib.typing import ColorType

    from regkit.pictures import show as show
    from regkit.pictures import slider as slider
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"regkit.plots needs {error.name}, which comes with the lab extra. "
        'In the folder of the course, run: pip install ".[lab]"',
        name=error.name,
    ) from error

# A colour means the same thing in every lecture. The hues are Okabe and Ito's colour-blind set.
DATA = "#6B7785"  # observations
FIT = "#0072B2"  # the estimate, its predictions, the posterior
ERROR = "#D55E00"  # residuals, loss, likelihood, test error
PRIOR = "#009E73"  # priors and penalties
RIVAL = "#E69F00"  # a second method, set against the fit
EXTRA = "#CC79A7"  # a third
TRUTH = "#1A1A1A"  # true values and what theory predicts
FAINT = "#C3C9D0"  # guides and context
SERIES = (FIT, ERROR, PRIOR, EXTRA, RIVAL, "#56B4E9")  # for things that have no role

_FONT_SIZE = 12
_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so the same on every machine
    "font.size": _FONT_SIZE,
    "text.color": TRUTH,
    "figure.facecolor": "white",
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "axes.facecolor": "white",
    "axes.edgecolor": DATA,
    "axes.labelcolor": TRUTH,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": _FONT_SIZE,
    "axes.titlelocation": "left",
    "axes.titlepad": 9,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={SERIES})",
    "xtick.color": DATA,
    "ytick.color": DATA,
    "xtick.labelcolor": "#444C55",
    "ytick.labelcolor": "#444C55",
    "xtick.labelsize": _FONT_SIZE - 1,
    "ytick.labelsize": _FONT_SIZE - 1,
    "lines.linewidth": 2.2,
    "legend.frameon": False,
    "legend.fontsize": _FONT_SIZE - 1,
    "legend.handlelength": 1.4,
}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SIDES = {"above": (0, 1), "below": (0, -1), "left": (-1, 0), "right": (1, 0)}

Array = NDArray[np.float64]
Text = str | list[str]


def figure(
    xlabel: Text,
    ylabel: Text,
    title: Text = "",
    *,
    rows: Sequence[int] | None = None,
    height: float | None = None,
    **settings: Any,
) -> Any:
    """Start a figure. Return its one panel, or a list of its panels in reading order.

    A list gives one value per panel; any other value serves them all. `settings` go to `Axes.set`:
    `xlim=(0, 1)`, `xscale="log"`, `aspect="equal"`. In a list of settings, None keeps the default.
    `rows=(3, 1)` puts three panels above one; `height` is in inches.
    The course's style stays in force for later matplotlib figures.
    """
    settings = {"xlabel": xlabel, "ylabel": ylabel, "title": title, **settings}
    per_panel = {
        name: value
        for name, value in settings.items()
        # A list of numbers, such as xlim=[0, 1], is one value.
        if isinstance(value, list) and not all(isinstance(item, Real) for item in value)
    }
    lengths = {name: len(value) for name, value in per_panel.items()}
    count = max(lengths.values(), default=1)
    if any(length != count for length in lengths.values()):
        raise ValueError(f"Each list needs one entry per panel, but their lengths are {lengths}.")
    rows = (count,) if rows is None else rows
    if np.ndim(rows) != 1 or sum(rows) != count or min(rows) < 1:
        raise ValueError(
            f"rows={rows} must share out the {count} panels that the lists give, "
            "as rows=(2, 2) does four."
        )

    plt.rcParams.update(_STYLE)
    if height is None:
        height = 2.6 * len(rows) if len(rows) > 1 else 3.8 if count < 3 else 3.1
    fig = plt.figure(figsize=(6.4 if max(rows) == 1 else 7.6, height), layout="constrained")
    columns = math.lcm(*rows)
    grid = fig.add_gridspec(len(rows), columns)
    cells = [
        grid[row, k * columns // n : (k + 1) * columns // n]
        for row, n in enumerate(rows)
        for k in range(n)
    ]
    panels = [fig.add_subplot(cell) for cell in cells]
    for i, (ax, cell) in enumerate(zip(panels, cells, strict=True)):
        own = settings | {name: value[i] for name, value in per_panel.items()}
        if "ylabel" not in per_panel and not cell.is_first_col():
            del own["ylabel"]
            ax.tick_params(labelleft="ylim" not in own or "ylim" in per_panel)
        if "xlabel" not in per_panel and not cell.is_last_row():
            del own["xlabel"]
        own = {name: value for name, value in own.items() if value is not None}
        ax.set(xscale=own.pop("xscale", "linear"), yscale=own.pop("yscale", "linear"))
        for axis, bins in [(ax.xaxis, 7 if max(rows) < 3 else 4), (ax.yaxis, 7)]:
            if axis.get_scale() == "log":
                axis.set_major_locator(_LogTicks())
                axis.set_major_formatter(_log_tick_text)
                axis.set_minor_locator(NullLocator())
            elif axis.get_scale() == "linear":
                axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
        ax.set(**own)
    return panels[0] if count == 1 else panels


def diagram(xlim: tuple[float, float], ylim: tuple[float, float], height: float = 3.6) -> Axes:
    """Start a figure for geometry: one panel with no axes, on which angles are true."""
    ax = figure("", "", height=height, xlim=xlim, ylim=ylim, aspect="equal")
    ax.set_axis_off()
    return ax


class _LogTicks(LogLocator):
    """Ticks at powers of ten; on a short axis, at their doubles and halves too."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        self.set_params(subs=(1, 2, 5) if 1 / 50 < vmax / vmin < 50 else (1,))
        return super().tick_values(vmin, vmax)


def _log_tick_text(value: float, _position: float) -> str:
    # Matplotlib's own log ticks go through mathtext, which is too slow for a slider.
    if 1e-3 <= value < 1e4:
        return f"{value:g}"
    digits, power = f"{value:e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}×"
    return f"{factor}10{str(int(power)).translate(_SUPERSCRIPT)}"


def points(ax: Axes, x: ArrayLike, y: ArrayLike, color: ColorType = DATA, **style: Any) -> None:
    """Scatter the points (x, y): the more there are, the smaller and paler."""
    crowd = np.log10([20, 3000])
    size, alpha = (np.interp(np.log10(np.size(x) or 1), crowd, e) for e in ([34, 6], [1, 0.35]))
    ax.scatter(x, y, color=color, **{"s": size, "alpha": alpha, "lw": 0, "zorder": 1.8, **style})


def mark(
    ax: Axes, at: ArrayLike, text: str = "", color: ColorType = FIT, side: str = "above right"
) -> None:
    """Single out the point `at` = (x, y) with a dot, and name it."""
    x, y = np.asarray(at, dtype=float)
    ax.scatter(x, y, s=70, color=color, edgecolors="white", linewidths=1.2, zorder=5)
    label(ax, at, text, color, side)


def label(
    ax: Axes, at: ArrayLike, text: str, color: ColorType = TRUTH, side: str = "right", **style: Any
) -> None:
    """Write `text` beside `at` = (x, y). `side` is above, below, left, right, or two of them."""
    words = side.split()
    if not set(words) <= set(_SIDES):
        raise ValueError(f"side={side!r} should be one or two of: {', '.join(_SIDES)}.")
    dx, dy = (int(np.sign(sum(_SIDES[word][k] for word in words))) for k in (0, 1))
    gap = 4 if dx and dy else 6
    placement: dict[str, Any] = {
        "xytext": (gap * dx, gap * dy),
        "textcoords": "offset points",
        "ha": ("right", "center", "left")[dx + 1],
        "va": ("top", "center", "bottom")[dy + 1],
        "path_effects": [withStroke(linewidth=3.5, foreground="white")],
        "zorder": 6,
    }
    x, y = np.asarray(at, dtype=float)
    # A colour that is fine for a line can be too pale to read as text.
    rgb = np.array(to_rgb(color))
    ink = rgb * 0.48 / max(0.48, rgb @ [0.3, 0.59, 0.11])
    ax.annotate(text, (x, y), color=tuple(ink), **placement | style)


def label_ends(ax: Axes) -> None:
    """Name each line that has a `label=` at the panel's right edge, level with its end.

    Names that would overlap move apart. Call it last, when the limits are final.
    """
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_")]
    ax.get_ylim()  # settles the automatic limits, which the transform does not do
    heights = np.zeros(len(lines))
    for i, line in enumerate(lines):
        xy = (line.get_transform() - ax.transAxes).transform(line.get_xydata())
        visible = np.isfinite(xy).all(axis=1) & (xy[:, 0] < 1.001)
        heights[i] = np.clip(xy[np.where(visible, xy[:, 0], -np.inf).argmax(), 1], 0, 1)
    gap = 1.25 * _FONT_SIZE / 72 * ax.figure.dpi / ax.bbox.height
    order = np.argsort(heights)
    steps = gap * np.arange(len(lines))
    # Pushing the names up clears every overlap, and so does pushing them down: take the mean.
    up = np.maximum.accumulate(heights[order] - steps)
    down = np.minimum.accumulate((heights[order] - steps)[::-1])[::-1]
    spread = np.clip((up + down) / 2, gap / 2, 1 - gap * (len(lines) - 0.5)) + steps
    for i, height in zip(order, spread, strict=True):
        name, color = str(lines[i].get_label()), lines[i].get_color()
        label(ax, (1, height), name, color, xycoords="axes fraction")


def _grid(ax: Axes, span: tuple[float, float] | None) -> Array:
    if span is None:
        fitted_to_data = ax.get_autoscalex_on() and ax.dataLim.width > 0
        span = (ax.dataLim.x0, ax.dataLim.x1) if fitted_to_data else ax.get_xlim()
    return np.geomspace(*span, 301) if ax.get_xscale() == "log" else np.linspace(*span, 301)


def curve(
    ax: Axes,
    f: Callable[[Array], ArrayLike],
    color: ColorType = FIT,
    span: tuple[float, float] | None = None,
    **style: Any,
) -> None:
    """Draw f over `span`: by default the panel's `xlim`, or else the range of what it shows.

    f takes an array of x. It may return one number, one per x, or a column for each of many curves.
    """
    x = _grid(ax, span)
    y = np.asarray(f(x), dtype=float)
    ax.plot(x, y if y.ndim else np.full_like(x, y), color=color, **style)


def band(
    ax: Axes,
    f: Callable[[Array], tuple[ArrayLike, ArrayLike]],
    color: ColorType = FIT,
    span: tuple[float, float] | None = None,
    **style: Any,
) -> None:
    """Shade between the two curves `low, high = f(x)`, over `span` as in `curve`."""
    x = _grid(ax, span)
    low, high = f(x)
    ax.fill_between(x, low, high, color=color, **{"alpha": 0.18, "lw": 0, **style})


def residuals(
    ax: Axes, x: ArrayLike, y: ArrayLike, fitted: ArrayLike, *, squares: bool = False
) -> None:
    """Join each y to its fitted value; with `squares`, build a square on each residual.

    Squares fix the panel's limits and shape, so that they stay square.
    """
    x, y, fitted = (np.asarray(v, dtype=float).ravel() for v in (x, y, fitted))
    ax.vlines(x, fitted, y, color=ERROR, lw=1.4, zorder=1.5)
    if squares:
        xlim, ylim = ax.get_xlim(), ax.get_ylim()
        x_per_y = np.ptp(xlim) / np.ptp(ylim) * ax.bbox.height / ax.bbox.width
        ax.set(xlim=xlim, ylim=ylim, aspect=x_per_y)
        far = x - (y - fitted) * x_per_y  # on the side away from a rising line
        corners = np.array([(x, y), (far, y), (far, fitted), (x, fitted)]).transpose(2, 0, 1)
        ax.add_collection(PolyCollection(list(corners), facecolors=to_rgba(ERROR, 0.2), lw=0))


def ellipse(
    ax: Axes,
    centre: ArrayLike,
    cov: ArrayLike,
    color: ColorType = FIT,
    radii: ArrayLike = (1, 2),
    *,
    fill: bool = True,
    **style: Any,
) -> None:
    """Draw (w − centre)ᵀ cov⁻¹ (w − centre) = r² for each r in `radii`.

    A Gaussian has probability 1 − exp(−r²/2) inside: 39% for r = 1, 86% for 2, 95% for 2.448.
    With cov = (XᵀX)⁻¹ these are the contours of the squared loss, r² above its minimum.
    """
    cov = np.asarray(cov, dtype=float)
    if cov.shape != (2, 2) or np.shape(centre) != (2,):
        raise ValueError("ellipse needs a centre of length 2 and a 2×2 cov: pick two weights.")
    variances, directions = np.linalg.eigh(cov)
    if not variances[0] >= -1e-12 * variances[1] or abs(cov - cov.T).max() > 1e-6 * variances[1]:
        raise ValueError(f"cov must be symmetric and positive semidefinite, not {cov.tolist()}.")
    angle = np.linspace(0, 2 * np.pi, 241)
    unit = (directions * np.sqrt(variances.clip(0))) @ [np.cos(angle), np.sin(angle)]
    for radius in np.atleast_1d(radii):
        x, y = np.reshape(centre, (2, 1)) + radius * unit
        ax.plot(x, y, color=color, **{"lw": 1.4, **style})
        style.pop("label", None)  # one legend entry for all the rings
        if fill:
            ax.fill(x, y, color=color, alpha=0.08, lw=0)


def arrow(
    ax: Axes, start: ArrayLike, end: ArrayLike, color: ColorType = TRUTH, **style: Any
) -> None:
    """Draw an arrow from the point `start` to the point `end`."""
    (x0, y0), (x1, y1) = tips = np.array([start, end], dtype=float)
    look = {"arrowstyle": "-|>", "mutation_scale": 16, "shrinkA": 0, "shrinkB": 0, "lw": 2}
    props = look | style | {"color": color}
    ax.annotate("", (x1, y1), (x0, y0), arrowprops=props, annotation_clip=False)
    ax.update_datalim(tips)
    ax.autoscale_view()


def guide(ax: Axes, *, x: float | None = None, y: float | None = None, **style: Any) -> None:
    """Draw a thin reference line right across the panel, at `x`, at `y`, or both."""
    look = {"color": FAINT, "lw": 1.1, "zorder": 0.8, **style}
    if x is not None:
        ax.axvline(x, **look)
    if y is not None:
        ax.axhline(y, **look)


def paths(
    ax: Axes, lams: ArrayLike, coefs: ArrayLike, names: Iterable[str] = (), top: int = 5
) -> None:
    """Draw each weight against λ; `coefs` has one row per λ.

    The `top` weights that are largest on average along the path get a colour and their name, to the
    right of the small-λ end: λ falls from left to right, so that weights enter in reading order.
    """
    coefs, names = np.asarray(coefs, dtype=float), list(names)
    if coefs.ndim != 2 or len(coefs) != np.size(lams) or len(names) not in (0, coefs.shape[1]):
        raise ValueError(
            f"coefs needs one row per λ and one column per name, but has shape {coefs.shape} "
            f"for {np.size(lams)} values of λ and {len(names)} names."
        )
    ranking = np.argsort(-abs(coefs).mean(axis=0), kind="stable")
    ax.plot(lams, coefs[:, ranking[top:]], color=FAINT, lw=1.1)
    for rank, j in enumerate(ranking[:top]):
        color = SERIES[rank % len(SERIES)]
        ax.plot(lams, coefs[:, j], color=color, lw=1.8, label=names[j] if names else None)
    ax.set_xlim(np.max(lams), np.min(lams))
    label_ends(ax)


def histogram(
    ax: Axes,
    samples: ArrayLike,
    density: Callable[[Array], ArrayLike] | None = None,
    color: ColorType = FIT,
    **style: Any,
) -> None:
    """Draw a histogram of area one and, over it, the `density` that theory predicts."""
    look: dict[str, Any] = {"bins": 40, "histtype": "stepfilled", "alpha": 0.35, "lw": 0}
    ax.hist(np.asarray(samples), density=True, color=color, **look | style)
    if density is not None:
        curve(ax, density, TRUTH, lw=1.6)
