"""Activity: the 24-hour curves of each function or cluster, and of the selected zones."""

from functools import partial

import numpy as np
import pandas as pd
from panel.viewable import Viewable

from urbanzones.io.activity.days import ALL_DAYS
from urbanzones.views import chart_tables
from urbanzones.views.colourings import DAY_NAMES
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.tabs.lines import Lines
from urbanzones_dashboard.tabs.parts import Tab, column, row, strip

DAYS = ("workday", "weekend")
SCALE_NAMES = {"density": "Per km²", "absolute": "Absolute", "normalised": "Normalised"}


class ActivityTab(Tab):
    title = "Activity"
    follows = ("activity_by", "activity_scale", "zones")
    highlights = ("cluster", "day", "hour")

    def build(self) -> Viewable:
        store = self.store
        self._bar = strip(
            "activity_bar",
            by=lambda name: store.param.update(activity_by=name),
            scale=lambda name: store.param.update(activity_scale=name),
            hour=lambda hour: self._map_hour(store.day, float(hour)),
        )
        self._legend = strip("keys", key=self._pick)
        self._charts = {
            day: Lines(day, on_pick=partial(self._map_hour, day), ticks=range(0, 24, 3)) for day in DAYS
        }
        self._frames = {day: column(chart) for day, chart in self._charts.items()}
        return column(self._bar, row(*self._frames.values()), self._legend)

    def prepare(self, snapshot: Snapshot) -> pd.DataFrame:
        study, choices = snapshot.study, snapshot.choices
        table = chart_tables.activity_curves(study, choices)
        if snapshot.zones:
            table = pd.concat([table, chart_tables.selection_curve(study, snapshot.zones, choices)])
        return table.assign(x=table["hour"], y=table["value"], size=4)

    def draw(self, prepared: pd.DataFrame) -> None:
        self._table = prepared
        self._keys = prepared.drop_duplicates("key")[["key", "name", "colour"]].to_dict("records")

    def highlight(self) -> None:
        store, table = self.store, self._table
        chosen = store.cluster if store.activity_by == "cluster" else None
        table = table.assign(alpha=np.where((chosen is None) | (table["key"] == chosen), 1, 0.2))
        span, unit = (
            pd.concat([table["y"], pd.Series([0])]),
            chart_tables.ACTIVITY_SCALES[store.activity_scale],
        )
        for day, chart in self._charts.items():
            points = table[table["day"].replace(ALL_DAYS, DAYS[0]) == day]
            self._frames[day].visible = not points.empty
            rule = store.hour if day == store.day else None
            title = f"{unit} on {DAY_NAMES[next(iter(points['day']), day)]}"
            chart.draw(points, title, "hour", rule=rule, span=span)
        self._bar.show(store=store, scales=SCALE_NAMES)
        self._legend.show(keys=self._keys, chosen=chosen)

    def _map_hour(self, day: str, hour: float) -> None:
        self.store.param.update(day=day, hour=min(max(round(hour), 0), 23), colouring="activity")

    def _pick(self, place: str) -> None:
        assert self.seen is not None
        key, study = self._keys[int(place)]["key"], self.seen.study
        if isinstance(key, str):
            self.select(np.flatnonzero(study.mapped["function"] == key))
        else:
            self.store.select(cluster=None if key == self.store.cluster else int(key))
