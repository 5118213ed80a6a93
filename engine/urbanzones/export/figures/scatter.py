"""t-SNE plots of categories and zones."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from urbanzones.export.figures.charts import side_legend
from urbanzones.views.chart_tables import legend_of, point_sizes
from urbanzones.views.text import clipped, plain

MOST_NAMES = 60


def flat(figure: Figure, points: pd.DataFrame) -> None:
    figure.set_figheight(5.4)
    axes = figure.subplots()
    axes.scatter(
        points["x"], points["y"], point_sizes(points) ** 2, points["colour"], ec="white", lw=0.25, alpha=0.9
    )
    axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", xmargin=0.08)
    side_legend(figure, legend_of(points))
    if "category" in points:
        figure.draw_without_rendering()
        _name_points(axes, points.head(4 * MOST_NAMES))


def _name_points(axes: Axes, points: pd.DataFrame) -> None:
    """Name the points in turn, leaving out a name that would touch an earlier one or the frame."""
    taken: list = []
    for point in points.itertuples():
        name = axes.annotate(
            clipped(plain(point.category), 24),
            (point.x, point.y),
            (0, 4.5),
            textcoords="offset points",
            ha="center",
            size=5.5,
            in_layout=False,
            bbox={"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.4},
        )
        box = name.get_window_extent().padded(4)
        if box.count_overlaps(taken) or not all(axes.bbox.contains(*corner) for corner in box.corners()):
            name.remove()
        else:
            taken.append(box)
        if len(taken) == MOST_NAMES:
            break


def solid(figure: Figure, points: pd.DataFrame) -> None:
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
