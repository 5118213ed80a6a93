"""Compact blocks of neighbouring zones, which cross-validation holds out together."""

import numpy as np

from urbanzones.space.ordering import west_to_east


def spatial_blocks(centres: np.ndarray, count: int, *, seed: int) -> np.ndarray:
    """Assign each point to one of at most `count` compact blocks, whose sizes differ by one at most.

    The points are split in two along their longer axis, recursively. The seed rotates the axes.
    """
    angle = np.random.default_rng(seed).uniform(0, np.pi)
    turned = centres @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    blocks = np.zeros(len(centres), int)

    def cut(rows: np.ndarray, first: int, parts: int) -> None:
        blocks[rows] = first
        if parts > 1:
            along = rows[np.argsort(turned[rows, turned[rows].std(axis=0).argmax()], kind="stable")]
            half = parts // 2
            middle = len(rows) * half // parts
            cut(along[:middle], first, half)
            cut(along[middle:], first + half, parts - half)

    cut(west_to_east(centres), 0, min(count, len(centres)))
    return blocks
