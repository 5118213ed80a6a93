"""t-SNE plots of categories and zones."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from urbanzones.category_names import plain
from urbanzones.export.figures.charts import side_legend
from urbanzones.export.figures.fonts import add_fallback_fonts
from urbanzones.views.chart_tables import legend_of, point_sizes
from urbanzones.views.text import clipped

MOST_NAMES = 60


def scatter_2d(figure: Figure, points: pd.DataFrame) -> None:
    figure.set_figheight(5.4)
    axes = figure.subplots()
    axes.scatter(
        points["x"], points["y"], point_sizes(points) ** 2, points["colour"], ec="white", lw=0.25, alpha=0.9
    )
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", xmargin=0.08)
    side_legend(figure, legend_of(points))
    if "category" in points:
        _name_points(figure, axes, points.head(4 * MOST_NAMES))


def _name_points(figure: Figure, axes: Axes, points: pd.DataFrame) -> None:
    """Label the points in order, leaving out a label that would touch an earlier one or the frame."""
    style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": 5.5, "in_layout": False}
    backing = {"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.4}
    names = [
        axes.annotate(clipped(plain(point.category), 24), (point.x, point.y), (0, 4.5), bbox=backing, **style)
        for point in points.itertuples()
    ]
    add_fallback_fonts(figure)  # The labels are measured in the fonts that will draw them.
    figure.draw_without_rendering()
    taken: list = []
    for name in names:
        box = name.get_window_extent().padded(4)
        inside = all(axes.bbox.contains(*corner) for corner in box.corners())
        if inside and len(taken) < MOST_NAMES and not box.count_overlaps(taken):
            taken.append(box)
        else:
            name.remove()


def scatter_3d(figure: Figure, points: pd.DataFrame) -> None:
    figure.set_figheight(5.4)
    axes = figure.add_subplot(projection="3d")
    x, y, z = points[["x", "y", "z"]].to_numpy().T
    axes.scatter(x, y, z, s=point_sizes(points) ** 2, c=points["colour"], ec="white", lw=0.25)
    axes.set_box_aspect((1, 1, 0.9), zoom=1.05)
    axes.set(xticklabels=[], yticklabels=[], zticklabels=[])
    for number, axis in enumerate((axes.xaxis, axes.yaxis, axes.zaxis), 1):
        axis.set_pane_color("#fafbfc")
        axis.set_label_text(f"t-SNE {number}")
        axis.labelpad = -10
    side_legend(figure, legend_of(points))
