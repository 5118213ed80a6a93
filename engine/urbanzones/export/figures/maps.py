"""The printed map: zones over roads and water, with a legend, a scale bar and a north arrow."""

import math
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from matplotlib.path import Path
from pyproj import CRS, Proj
from rich.cells import cell_len

from urbanzones.city import City
from urbanzones.messages import Message
from urbanzones.views.colourings import Colouring
from urbanzones.views.colours import INK, MUTED, RULE, SECOND, Ramp
from urbanzones.views.roads import map_roads
from urbanzones.views.text import clipped, wrapped

LAND, WATER, ROAD = "#f7f7f5", "#c9dbe6", "#8b9099"

# The page's layout in inches, chosen by eye.
MARGIN, HEADER, FRAME, GAP, LEGEND, LINE = 0.08, 0.4, 5.2, 0.16, 1.68, 0.18
INDENT = 0.12  # of a sub-type under its function
MOST_SWATCHES = 60
Key = tuple[Message, float, str]
"""The name, thickness and colour of a background layer in the legend."""


def zone_map(figure: Figure, data: tuple[City, gpd.GeoDataFrame, Colouring]) -> None:
    city, zones, colouring = data
    west, south, east, north = zones.total_bounds
    height = float(np.clip(FRAME * (north - south) / (east - west), 3.6, 7))
    metres = 1.04 * max((east - west) / FRAME, (north - south) / height)  # per inch of the page
    centre = np.array([west + east, south + north]) / 2
    half = np.array([FRAME, height]) * metres / 2
    footer = 0.2 + 0.11 * len(figure.get_supxlabel().splitlines())
    axes, side = (figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[]) for _ in range(2))
    low, high = centre - half, centre + half
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), facecolor=LAND)
    axes.spines[:].set(visible=True, color=RULE)
    keys = _draw_layers(axes, city, zones, colouring, (*low, *high), metres / 600)

    legend = _legend(side, colouring, keys, height)
    side.set(xlim=(0, legend), ylim=(0, height))
    side.set_axis_off()
    page = MARGIN + FRAME + GAP + legend + MARGIN, HEADER + height + footer
    figure.set_layout_engine("none")
    figure.set_size_inches(page)
    axes.set_position(tuple(np.divide([MARGIN, footer, FRAME, height], page * 2)))
    side.set_position(tuple(np.divide([MARGIN + FRAME + GAP, footer, legend, height], page * 2)))
    _scale_bar(side, metres)
    _north_arrow(side, _north(city.crs, centre))
    if city.simulated:
        tag = {"boxstyle": "round,pad=0.35", "fc": "white", "ec": SECOND, "lw": 0.6}
        corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "top"}
        text = str(Message("SIMULATED"))
        axes.annotate(text, (0, 1), (7, -7), color=SECOND, size=6.5, bbox=tag, zorder=9, **corner)


def _path(shapes: np.ndarray) -> Path:
    """Lines or rings as one path."""
    points, owner = shapely.get_coordinates(shapes, return_index=True)
    return Path(points, np.where(np.diff(owner, prepend=-1), Path.MOVETO, Path.LINETO))


def _areas(shapes: np.ndarray) -> list[Path]:
    """A path per shape. Holes wind against their shell, so that they stay open."""
    return [_path(shapely.get_rings(shapely.get_parts(shape))) for shape in shapely.orient_polygons(shapes)]


def _draw_layers(
    axes: Axes, city: City, zones: gpd.GeoDataFrame, colouring: Colouring, frame: tuple, detail: float
) -> list[Key]:
    """Draw the layers, simplified to `detail` metres. Returns legend keys for the water and roads in view."""

    def add(paths: list[Path], **style: Any) -> None:
        axes.add_collection(PathCollection(paths, transform=axes.transData, **style), autolim=False)

    def in_view(layer: gpd.GeoDataFrame | None) -> np.ndarray:
        shapes = np.array([]) if layer is None else layer.geometry.to_numpy()
        return shapely.simplify(
            shapes[shapely.intersects(shapely.envelope(shapes), shapely.box(*frame))], detail
        )

    main, streets = map_roads(city)
    water, main_lines, street_lines = in_view(city.water), in_view(main), [_path(in_view(streets))]
    fine = float(np.clip(12 / math.sqrt(len(zones)), 0.08, 0.5))
    add(street_lines, fc="none", ec="#d4d6d9", lw=0.25)
    outlines = _areas(shapely.simplify(zones.geometry.to_numpy(), detail))
    add(outlines, fc=colouring.colours, ec="white", lw=fine)
    add(street_lines, fc="none", ec="white", lw=0.15, alpha=0.35)
    add(_areas(water), fc=WATER, ec="none")
    add([_path(main_lines)], fc="none", ec="white", lw=0.3 + fine, capstyle="round")
    add([_path(main_lines)], fc="none", ec=ROAD, lw=0.1 + fine / 2, capstyle="round")
    keys = ((Message("water"), 0.12, WATER), water), ((Message("main road"), 0.012, ROAD), main_lines)
    return [key for key, shapes in keys if len(shapes)]


def _legend(axes: Axes, colouring: Colouring, keys: list[Key], y: float) -> float:
    """Draw from `y` down, and return the width. Long names widen the legend, and many add columns."""
    for text, size, colour in ((colouring.title, 9, INK), (colouring.note, 6.5, MUTED)):
        lines = wrapped(clipped(text, 90), int(200 / size))
        axes.text(0, y, lines, size=size, color=colour, va="top")
        y -= len(lines.splitlines()) * size / 58 + 0.03
    if colouring.ramp:
        _ramp(axes, colouring.ramp, y - 1.3)
        y -= 1.3
    y -= 0.12

    entries = [
        entry
        for swatch in colouring.swatches
        for entry in ((swatch, 0.0), *((subtype, INDENT) for subtype in swatch.subtypes))
    ]
    shown = [(swatch, indent, clipped(swatch.label, 48)) for swatch, indent in entries[:MOST_SWATCHES]]
    box = 0.34 if any(swatch.shades for swatch in colouring.swatches) else 0.17
    longest = max((indent + 0.06 * cell_len(label) for _, indent, label in shown), default=0)
    column = max(LEGEND, box + 0.4 + longest)
    fitting = max(int((y - 0.8) / LINE) - len(keys), 1)
    for place, (swatch, indent, label) in enumerate(shown):
        left, middle = place // fitting * (column + GAP), y - (place % fitting + 0.5) * LINE
        shades = [colour for _, colour in swatch.shades] or [swatch.colour]
        _key(axes, (left + indent, middle), (box, 0.12), shades, label)
        axes.text(left + column, middle, f"{swatch.zones:,}", ha="right", va="center", size=6, color=MUTED)
        if place % fitting == 0:
            axes.text(left + column, y + 0.02, str(Message("zones")), ha="right", size=6, color=MUTED)
    y -= min(len(shown), fitting) * LINE + 0.06
    for name, thickness, colour in keys:
        _key(axes, (0, y - LINE / 2), (box, thickness), [colour], str(name))
        y -= LINE
    if left_out := len(entries) - len(shown):
        axes.text(0, y - LINE, str(Message("{n:,} more are not listed", n=left_out)), size=6.5, color=MUTED)
    return max(math.ceil(len(shown) / fitting), 1) * (column + GAP) - GAP


def _key(
    axes: Axes, at: tuple[float, float], size: tuple[float, float], colours: list[str], label: str
) -> None:
    (left, middle), (width, height), part = at, size, size[0] / len(colours)
    for place, colour in enumerate(colours):
        axes.add_patch(Rectangle((left + place * part, middle - height / 2), part, height, fc=colour))
    axes.text(left + width + 0.07, middle, label, va="center", size=7.5)


def _ramp(axes: Axes, ramp: Ramp, bottom: float) -> None:
    steps = np.linspace(0, 1, 64)
    for at, colour in zip(steps, ramp.colours(steps), strict=True):
        axes.add_patch(Rectangle((0, bottom + 1.2 * at), 0.17, 0.022, fc=colour, antialiased=False))
    axes.add_patch(Rectangle((0, bottom), 0.17, 1.222, fill=False, ec=RULE, lw=0.4))
    for at, label in ramp.ticks:
        axes.text(0.24, bottom + 0.01 + 1.2 * at, str(label), va="center", size=7.5)


def _scale_bar(axes: Axes, metres_per_inch: float) -> None:
    longest = 1.1 * metres_per_inch
    power = 10 ** math.floor(math.log10(longest))
    length = max(step * power for step in (1, 2, 4, 5) if step * power <= longest)
    inches = length / metres_per_inch
    for part, colour in enumerate((INK, "white")):
        bar = Rectangle((part * inches / 2, 0.02), inches / 2, 0.05, fc=colour, ec=INK, lw=0.5, clip_on=False)
        axes.add_patch(bar)
    axes.text(0, 0.11, "0", size=7, ha="center")
    label = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    axes.text(inches, 0.11, label, size=7, ha="center")


def _north(crs: CRS, point: np.ndarray) -> complex:
    """The direction of true north at a point, as a unit complex number: 1j where it is straight up."""
    projection = Proj(crs)
    longitude, latitude = projection(point[0], point[1], inverse=True)
    step = complex(*projection(longitude, latitude + 1e-4)) - complex(*point)
    return step / abs(step)


def _north_arrow(axes: Axes, north: complex) -> None:
    centre = complex(LEGEND - 0.16, 0.2)
    for wing, colour in ((0.075j, INK), (-0.075j, "white")):
        corners = centre + north * np.array([0.16, -0.16 + wing, -0.09])
        axes.add_patch(Polygon(np.c_[corners.real, corners.imag], fc=colour, ec=INK, lw=0.5, clip_on=False))
    letter = centre + north * 0.25
    axes.text(letter.real, letter.imag, "N", ha="center", va="center", size=8)
