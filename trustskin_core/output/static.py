"""The dashboard's figures as SVG, PNG and PDF files.

Plotly's own export needs a browser, so Matplotlib draws the same figure objects here. That covers
what our figures use: bars, lines, points, areas and heatmaps on one pair of numeric axes.
"""

import io
import re
import threading
import warnings
import zlib
from base64 import b64decode
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.style
import numpy as np
import plotly.graph_objects as go
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import blended_transform_factory
from PIL import Image

from trustskin_core.output.small_fonts import FAMILY, small_fonts
from trustskin_core.output.style import INK, Trace, as_text
from trustskin_core.runtime.workers import in_parallel

FORMATS = ("svg", "png", "pdf")
# Widths in Plotly's pixels. `_SCALE` makes them one or two columns of a paper: 3.5 or 7.2 inches.
_NARROW, _WIDE = 440, 905
PNG_DPI = 300
_SCALE = 3.5 * 96 / _NARROW

_PIXELS_PER_INCH = 96 / _SCALE
_ROOM_FOR_TITLE = 55
_POINTS = 72 / _PIXELS_PER_INCH
_FAINT = "#5d686c"
_MOST_VECTOR_POINTS = 1000
# Fewer figures do not repay the start of the workers, and more workers would find little to do.
_FIGURES_FOR_WORKERS, _MOST_WORKERS = 12, 6
_DASHES = {"dash": "--", "dot": ":"}
_MARKERS = {"diamond": "D", "x": "X", "x-thin": "x", "square": "s"}
_MARKERS |= {"triangle-up": "^", "triangle-down": "v"}
_STYLE = {
    "font.size": 9.5 * _SCALE,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.6,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "text.color": INK,
    # Hinting fits letters to a screen's coarse pixels. At print resolution it only takes time.
    "text.hinting": "no_hinting",
    # A label such as $5 is not a formula.
    "text.parse_math": False,
    "axes.edgecolor": _FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6eaeb",
    "svg.fonttype": "none",
    # Otherwise an SVG's ids are random.
    "svg.hashsalt": "trustskin",
}
# No file holds a date. A plot is mostly flat colour, which run-length coding packs twice as fast.
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},
    "pdf": {"metadata": {"CreationDate": None}},
}
# Matplotlib's settings are global, and each of the dashboard's viewers has a thread.
_DRAWING = threading.Lock()


def render(
    figure: go.Figure,
    kinds: Sequence[str] = FORMATS,
    *,
    wide: bool = False,
    fonts: Sequence[FontEntry] = (),
) -> list[bytes]:
    """The file's content in each format, without the title. It is the same on every run."""
    style = _STYLE | ({"font.family": [FAMILY, "sans-serif"]} if fonts else {})
    with _DRAWING, matplotlib.style.context(["default", style]), warnings.catch_warnings():
        fontManager.ttflist += [each for each in fonts if each not in fontManager.ttflist]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        canvas = _drawn(figure, _WIDE if wide else _NARROW)
        ConstrainedLayoutEngine().execute(canvas)
        canvas.set_layout_engine(None)  # or each format would draw it twice, and lay it out again
        return [_saved(canvas, kind) for kind in kinds]


def render_all(figures: Iterable[tuple[go.Figure, bool]]) -> list[list[bytes]]:
    """`render` in every format, on several cores. Each figure comes with whether it is wide."""
    fonts, _ = small_fonts()
    # A whole figure would be pickled with its arrays encoded for a browser.
    parts = (
        (
            [each.to_plotly_json() for each in figure.data],
            figure.layout.to_plotly_json(),
            wide,
            fonts,
        )
        for figure, wide in figures
    )
    return in_parallel(_render_parts, parts, fewest=_FIGURES_FOR_WORKERS, most=_MOST_WORKERS)


def _render_parts(
    traces: list[Trace], layout: dict[str, Any], wide: bool, fonts: list[FontEntry]
) -> list[bytes]:
    # Plotly's template is not drawn here, and would take long to check.
    return render(go.Figure(traces, layout | {"template": {}}), wide=wide, fonts=fonts)


def _saved(canvas: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    canvas.savefig(file, format=kind, dpi=PNG_DPI, **_SAVING[kind])
    # An SVG only names its fonts, and no reader has the small ones.
    return (
        file.getvalue().replace(f"'{FAMILY}', ".encode(), b"") if kind == "svg" else file.getvalue()
    )


def _drawn(figure: go.Figure, width: int) -> Figure:
    layout = figure.layout
    height = (layout.height or 400) - _ROOM_FOR_TITLE
    inches = (width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH)
    canvas = Figure(inches, PNG_DPI, layout="constrained")
    axes = canvas.add_subplot()
    stacked: dict[float, float] | None = {} if layout.barmode == "stack" else None
    legend = []
    for order, trace in enumerate(figure.data):
        if trace.type == "bar":
            handle = _bar(axes, trace, stacked)
        else:
            handle = {"scatter": _scatter, "heatmap": _heatmap}[trace.type](axes, trace, 2 + order)
        if handle is not None and trace.name and trace.showlegend is not False and len(trace.x):
            legend.append((handle, as_text(trace.name)))
    for image in layout.images:
        pixels = Image.open(io.BytesIO(b64decode(image.source.partition(",")[2])))
        extent = (image.x, image.x + image.sizex, image.y + image.sizey, image.y)
        axes.imshow(pixels, extent=extent, interpolation="none")
    for shape in layout.shapes:
        _shape(axes, shape)
    for note in layout.annotations:
        _annotation(axes, note)
    _axis(axes, "x", layout.xaxis, width)
    _axis(axes, "y", layout.yaxis, width)
    if layout.showlegend and legend:
        handles, names = zip(*legend, strict=True)
        lengths = sorted((len(name) + 6 for name in names), reverse=True)
        across = max(1, int((np.cumsum(lengths) * 6.8 < width).sum()))
        spacing = {"columnspacing": 1, "handlelength": 1.4, "handletextpad": 0.5}
        canvas.legend(
            handles, names, loc="outside lower center", ncols=across, frameon=False, **spacing
        )
    return canvas


def _colour(given: Any) -> Any:
    if not isinstance(given, str):
        return "none" if given is None else list(given)
    if not given.startswith("rgb"):
        return given
    red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", given))
    return (red / 255, green / 255, blue / 255, *alpha)


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, dtype=float)


def _line(line: Any) -> dict[str, Any]:
    return {
        "color": _colour(line.color),
        "linewidth": (2 if line.width is None else line.width) * _POINTS,
        "linestyle": _DASHES.get(line.dash, "-"),
        "solid_capstyle": "butt",  # or an interval would look longer than it is
    }


def _bar(axes: Axes, trace: go.Bar, stacked: dict[float, float] | None) -> Any:
    flat = trace.orientation == "h"
    at, sizes = (trace.y, trace.x) if flat else (trace.x, trace.y)
    sizes, starts = np.nan_to_num(_numbers(sizes)), np.zeros(len(at))
    if stacked is not None:
        starts += [stacked.get(each, 0) for each in at]
        stacked.update(zip(at, starts + sizes, strict=True))
    draw = axes.barh if flat else axes.bar
    return draw(at, sizes, trace.width, starts, color=_colour(trace.marker.color))


def _scatter(axes: Axes, trace: go.Scatter, order: int) -> Any:
    x, y = _numbers(trace.x), _numbers(trace.y)
    handle: Any = None
    if trace.fill == "toself":
        for run in np.split(np.arange(len(x)), np.flatnonzero(np.isnan(x))):
            if len(kept := run[~np.isnan(x[run])]):
                colour = _colour(trace.fillcolor)
                (handle,) = axes.fill(x[kept], y[kept], color=colour, linewidth=0, zorder=order)
        return handle
    for name, errors in (("xerr", trace.error_x), ("yerr", trace.error_y)):
        if errors.array is not None:
            ends: Any = {name: _numbers([errors.arrayminus, errors.array]).clip(0)}
            axes.errorbar(x, y, fmt="none", ecolor=_colour(errors.color), elinewidth=1, **ends)
    if "lines" in trace.mode:
        (handle,) = axes.plot(x, y, zorder=order, **_line(trace.line))
    if "markers" in trace.mode and len(x):
        marker = trace.marker
        symbol, colour = marker.symbol or "circle", _colour(marker.color)
        shape = _MARKERS.get(symbol.removesuffix("-open"), "o")
        paint = {"facecolors": colour, "edgecolors": _colour(marker.line.color)}
        if symbol.endswith("open"):
            paint = (
                {"color": colour} if shape == "x" else {"facecolors": "none", "edgecolors": colour}
            )
        points = axes.scatter(
            x,
            y,
            (0.9 * marker.size * _POINTS) ** 2,
            marker=shape,
            linewidths=(marker.line.width or 0) * _POINTS,
            zorder=order,
            rasterized=len(x) > _MOST_VECTOR_POINTS,
            **paint,
        )
        return handle or points
    return handle


def _heatmap(axes: Axes, trace: go.Heatmap, order: int) -> None:
    z = _numbers(trace.z)
    scale = LinearSegmentedColormap.from_list(
        "", [(at, _colour(colour)) for at, colour in trace.colorscale]
    )
    x = np.arange(z.shape[1]) if trace.x is None else _numbers(trace.x)
    y = np.arange(z.shape[0]) if trace.y is None else _numbers(trace.y)
    mesh = axes.pcolormesh(_edges(x), _edges(y), z, cmap=scale, vmin=trace.zmin, vmax=trace.zmax)
    if trace.xgap:
        mesh.set(edgecolor="white", linewidth=trace.xgap * _POINTS / 2)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    if trace.showscale:
        axes.figure.colorbar(mesh, ax=axes, label=trace.colorbar.title.text, aspect=30)
    if trace.text is not None:
        for row, column in np.argwhere(~np.isnan(z)):
            axes.text(
                x[column],
                y[row],
                as_text(trace.text[row][column]),
                ha="center",
                va="center",
                size=10.5 * _POINTS,
                color=trace.textfont.color or INK,
                style=trace.textfont.style or "normal",
                in_layout=False,
            )


def _edges(middles: np.ndarray) -> np.ndarray:
    if len(middles) == 1:
        return middles + np.array([-0.5, 0.5])
    padded = np.pad(middles, 1, "reflect", reflect_type="odd")
    return (padded[1:] + padded[:-1]) / 2


def _frame(axes: Axes, item: Any) -> Any:
    frames = (
        axes.transAxes if ref == "paper" else axes.transData for ref in (item.xref, item.yref)
    )
    return blended_transform_factory(*frames)


def _shape(axes: Axes, shape: Any) -> None:
    if shape.type == "line":
        across = axes.axhline if shape.xref == "paper" else axes.axvline
        across(shape.y0 if shape.xref == "paper" else shape.x0, zorder=90, **_line(shape.line))
        return
    axes.add_artist(
        Rectangle(
            (shape.x0, shape.y0),
            shape.x1 - shape.x0,
            shape.y1 - shape.y0,
            transform=_frame(axes, shape),
            facecolor=_colour(shape.fillcolor),
            edgecolor=_colour(shape.line.color),
            linewidth=(shape.line.width or 0) * _POINTS,
            alpha=shape.opacity,
            zorder=0 if shape.layer == "below" else 90,
        )
    )


def _annotation(axes: Axes, note: Any) -> None:
    bold = re.fullmatch("<b>.*</b>", note.text) is not None
    axes.text(
        note.x,
        note.y,
        as_text(note.text),
        transform=_frame(axes, note),
        ha=note.xanchor or "center",
        va=note.yanchor or "center",
        size=0.95 * (note.font.size or 12) * _POINTS,
        color=note.font.color or INK,
        weight="bold" if bold else "normal",
        bbox=note.bgcolor and {"facecolor": _colour(note.bgcolor), "linewidth": 0, "pad": 0.5},
        zorder=100,
        in_layout=False,
    )


def _axis(axes: Axes, name: str, given: Any, width: int) -> None:
    axis, limit = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}lim")
    span = given.range or getattr(axes, f"get_{name}lim")()
    if given.tickvals is not None:
        names = [as_text(each) for each in given.ticktext]
        longest = max(map(len, "\n".join(names).split("\n")))
        shown = sum(min(span) <= tick <= max(span) for tick in given.tickvals)
        crowded = name == "x" and longest * shown * 7.2 > width - 60
        slant = {"rotation": 35, "ha": "left" if given.side == "top" else "right"}
        axis.set_ticks(
            given.tickvals, names, **(slant | {"rotation_mode": "anchor"} if crowded else {})
        )
    low = 0 if given.rangemode == "tozero" else span[0]
    limit((span[1], low) if given.autorange == "reversed" else (low, span[1]))
    axis.set_label_text(as_text(given.title.text or ""))
    if (given.tickformat or "").endswith("%") and given.tickvals is None:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda rate, _: f"{round(100 * rate, 6):g}%".replace("-", "−"))
    if given.side == "top":
        axis.tick_top()
    if given.showgrid or (name == "y" and given.showgrid is None):
        axis.grid(True)
    if given.visible is False:
        axes.set_axis_off()
