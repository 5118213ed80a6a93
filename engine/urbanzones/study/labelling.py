"""A study's labelling: making marks, and finding them again on today's zones."""

from collections.abc import Iterable

import pandas as pd

from urbanzones.cache import cached
from urbanzones.edits import Kind, Mark
from urbanzones.errors import InputError
from urbanzones.space.label_transfer import cover, label_cover, leading
from urbanzones.study.layers import Layers


class Labelling(Layers):
    def relabel(self, zone_ids: Iterable[object], label: str, *, teach: bool = False) -> None:
        """Give zones a label of your own; "" takes it away. With `teach`, the model learns from them."""
        wanted, ids = {str(zone_id) for zone_id in zone_ids}, self.zone_layer["zone_id"].astype(str)
        if unknown := sorted(wanted - set(ids)):
            raise InputError(f"There is no zone {unknown[0]}. Use the zone_id column of the result.")
        if wanted:
            ground = self.zone_layer.geometry[ids.isin(wanted)]
            self.edits = self.edits.marked("example" if teach else "correction", label, ground)

    def set_colour(self, label: str, colour: str) -> None:
        """Choose a class's colour, as "#rrggbb", for every map and figure."""
        self.edits = self.edits.coloured(label, colour)

    @cached(keep=2)
    def _rows_by_shape(self) -> dict[bytes, int]:
        return {shape: row for row, shape in enumerate(self.zone_layer.geometry.to_wkb())}

    @cached(keep=20_000)
    def mark_cover(self, mark: Mark) -> pd.Series:
        """The part of each zone that a mark covers, by row."""
        return cover(mark.ground, self.zone_layer, self._rows_by_shape())

    @property
    @cached
    def name_cover(self) -> pd.DataFrame:
        """Zones × the user's names for clusters: how much of each zone lay in a cluster of that name."""
        names = (mark for mark in self.edits.marks if mark.kind == "name")
        return label_cover(((mark.label, self.mark_cover(mark)) for mark in names), self.n_zones)

    @property
    @cached
    def corrections(self) -> pd.Series:
        """The label that the user gave each zone by hand, or missing."""
        return self._by_hand(("correction", "example"))

    @property
    @cached
    def examples(self) -> pd.Series:
        """The corrections that the model learns from."""
        return self.corrections.where(self._by_hand(("example",)).notna())

    def _by_hand(self, kinds: tuple[Kind, ...]) -> pd.Series:
        marks = (mark for mark in self.edits.marks if mark.kind in kinds)
        return leading(
            label_cover(((mark.label, self.mark_cover(mark)) for mark in marks), self.n_zones), 0.5
        )
