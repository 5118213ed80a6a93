"""The ground plan of a simulated city: its outline, river, main roads, parcels and plots.

Rings, radials and the river's embankments cut the land into sectors. Halving those repeatedly gives
parcels, and halving the parcels gives plots. Every cut is a street. The centre is at (0, 0).
"""

from dataclasses import dataclass

import numpy as np
import shapely

PLOTS_PER_PARCEL = 3
EMBANKMENT = 22.0  # from the water's edge to the road along it


@dataclass(frozen=True)
class Plan:
    radius: float
    outline: shapely.Polygon
    river: shapely.Polygon
    main_roads: np.ndarray
    main_classes: np.ndarray
    cuts: np.ndarray
    cut_classes: np.ndarray
    plots: np.ndarray
    parcel_of_plot: np.ndarray


def draw_plan(radius: float, n_parcels: int, rng: np.random.Generator) -> Plan:
    angles = np.linspace(0, 2 * np.pi, 144, endpoint=False)
    turn = rng.uniform(-0.3, 0.3)  # of the two main axes
    shape = 1 + 0.1 * np.cos(2 * (angles - turn)) + _waves(angles, (1, 3), 0.04, rng)
    # The town grows out along its radial roads, and its limit runs straight from corner to corner.
    reach = shape + 0.045 * np.cos(8 * (angles - turn)) + _waves(angles, (5,), 0.03, rng)
    corners = np.arange(0, len(angles), 2) + rng.integers(0, 2, len(angles) // 2)
    outline = shapely.Polygon(_polar(radius * (reach + rng.normal(0, 0.022, len(angles))), angles)[corners])
    river, river_corridor = _river(radius, rng)
    shape -= 0.04 * np.cos(4 * (angles - turn))  # rings are rounded rectangles

    n_rings = int(np.clip(round(n_parcels**0.5 / 6.5), 1, 9))
    ring_radii = 0.76 * radius * (np.arange(1, n_rings + 1) / n_rings) ** 1.2 * (0.75 if n_rings == 1 else 1)
    rings = [
        shapely.LinearRing(_polar(r * (shape + _waves(angles, (5, 7), 0.011, rng)), angles))
        for r in ring_radii
    ]
    radials = _radials(radius, rings, turn, rng)
    roads = shapely.intersection(np.array([*rings, *radials, river_corridor.exterior]), outline)
    ring_classes = ["primary"] * (n_rings - 1) + ["trunk"]
    radial_classes = ["primary"] * 4 + ["secondary"] * (len(radials) - 4)
    classes = np.array([*ring_classes, *radial_classes, "secondary"])

    edges = shapely.union_all([*rings, *radials, river_corridor.exterior, outline.exterior])
    faces = shapely.get_parts(shapely.polygonize([edges]))
    inner = shapely.point_on_surface(faces)
    sectors = faces[shapely.contains(outline, inner) & ~shapely.contains(river_corridor, inner)]

    # Parcels are small in the centre and large at the edge.
    remoteness = np.hypot(*shapely.get_coordinates(shapely.centroid(sectors)).T) / radius
    weight = shapely.area(sectors) / (0.35 + remoteness) ** 1.3
    parcels, _, avenues, served = subdivide(sectors, np.round(n_parcels * weight / weight.sum()), rng)
    plots, parcel_of_plot, streets, _ = subdivide(parcels, np.full(len(parcels), PLOTS_PER_PARCEL), rng)
    return Plan(
        radius,
        outline,
        river.intersection(outline),
        roads,
        classes,
        np.concatenate([avenues, streets]),
        np.concatenate([np.where(served > 6, "secondary", "tertiary"), np.full(len(streets), "residential")]),
        plots,
        parcel_of_plot,
    )


def subdivide(
    shapes: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Halve each shape across its length, repeatedly, into `counts` pieces.

    Gives the pieces, the shape that each came from, the cuts, and how many pieces each cut serves.
    """
    source = np.arange(len(shapes))
    cuts, served = [shapes[:0]], [counts[:0]]
    while (large := counts > 1).any():
        whole, n = shapes[large], counts[large]
        first = np.floor((n + rng.integers(0, 2, len(n))) / 2)
        frame = Frames(whole)
        across = np.linspace(-0.6, 0.6, 7)
        tilt, bend = rng.normal(0, [[0.05], [0.12]], (2, len(n)))[:, :, None] * frame.aspect
        along = (first / n - 0.5 + rng.normal(0, 0.04, len(n)))[:, None] + tilt * across + bend * across**2
        cut_line = frame.place(along, across)
        side = shapely.polygons(np.hstack([cut_line, frame.place(np.array([-2, -2]), across[[-1, 0]])]))
        cuts.append(shapely.intersection(shapely.linestrings(cut_line), whole))
        served.append(n)
        shapes = np.concatenate(
            [shapes[~large], shapely.intersection(whole, side), shapely.difference(whole, side)]
        )
        counts = np.concatenate([counts[~large], first, n - first])
        source = np.concatenate([source[~large], source[large], source[large]])
    pieces, rows = shapely.get_parts(shapes, return_index=True)
    non_empty = shapely.area(pieces) > 1
    return pieces[non_empty], source[rows[non_empty]], np.concatenate(cuts), np.concatenate(served)


class Frames:
    """Each shape's smallest rotated rectangle, as axes in which the shape spans -0.5 to 0.5."""

    def __init__(self, shapes: np.ndarray) -> None:
        corners = shapely.get_coordinates(shapely.oriented_envelope(shapes)).reshape(-1, 5, 2)
        sides = np.diff(corners[:, :3], axis=1)
        lengths = np.linalg.norm(sides, axis=2)
        rows, longer = np.arange(len(shapes)), lengths.argmax(axis=1)
        self.centre = corners[:, :4].mean(axis=1)
        self.long, self.short = sides[rows, longer], sides[rows, 1 - longer]
        self.aspect = (lengths.min(axis=1) / lengths.max(axis=1))[:, None]

    def place(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """Ground coordinates, shapes × points × 2, of points given in the frames."""
        return (
            self.centre[:, None]
            + along[..., None] * self.long[:, None]
            + across[..., None] * self.short[:, None]
        )


def _radials(radius: float, rings: list[shapely.LinearRing], turn: float, rng: np.random.Generator) -> list:
    """Two roads through the centre, as four arms, and more from the rings outwards."""
    count = 4 if len(rings) == 1 else 8 if len(rings) < 3 else 16
    order = sorted(range(count), key=lambda arm: -np.gcd(arm, count))
    reach = np.linspace(0, 1.5, 36)
    arms = []
    for rank, arm in enumerate(order):
        heading = turn + 2 * np.pi * (arm + rng.uniform(-0.14, 0.14) * (1 if rank > 3 else count / 8)) / count
        line = shapely.LineString(_polar(radius * reach, heading + _waves(reach, (4, 9), 0.028, rng)))
        if rank > 3:  # starts just inside its ring, so that the two surely cross
            line = line.difference(shapely.Polygon(rings[0 if rank < 8 else 1]).buffer(-15))
        arms.append(line)
    return arms


def _river(radius: float, rng: np.random.Generator) -> list[shapely.Polygon]:
    """The water, which meanders and widens downstream, and the same with its embankments."""
    along = np.linspace(-1.6, 1.6, 140)
    aside = 0.33 + _waves(along, (2.6,), 0.12, rng) + _waves(along, (7,), 0.08, rng)
    aside += _waves(along, (13,), 0.012, rng)
    course = radius * (along + 1j * aside) * np.exp(1j * rng.uniform(0, 2 * np.pi))
    sideways = 1j * np.sign(np.gradient(course))
    half_width = (16 + radius / 100) * (1 + 0.25 * along + _waves(along, (5, 11), 0.1, rng))
    banks = (
        np.concatenate([course + sideways * width, (course - sideways * width)[::-1]])
        for width in (half_width, half_width + EMBANKMENT)
    )
    return [shapely.Polygon(np.column_stack([bank.real, bank.imag])) for bank in banks]


def _waves(
    x: np.ndarray, frequencies: tuple[float, ...], height: float, rng: np.random.Generator
) -> np.ndarray:
    phases = rng.uniform(0, 2 * np.pi, len(frequencies))
    return height * np.sin(np.outer(x, frequencies) + phases).sum(axis=1)


def _polar(distance: np.ndarray, angle: np.ndarray) -> np.ndarray:
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle)])
