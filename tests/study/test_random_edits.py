"""Random edits through the dashboard's store. After each, the study equals one that is built afresh."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.io.samples import shifted, street_town
from urbanzones import Study
from urbanzones.export.bundle import table_bytes
from urbanzones.settings import PARAMETERS
from urbanzones.views.clusters import cluster_cards
from urbanzones.views.colourings import colour_zones
from urbanzones_dashboard.state.store import Store

TABLE, ROADS = street_town(n=400)
CELLS = [
    shapely.box(x, y, x + 0.015, y + 0.02)
    for x in np.arange(108.92, 108.97, 0.015)
    for y in (34.24, 34.26, 34.28)
]
HALVES = [shapely.box(108.9, 34.2, 108.95, 34.35), shapely.box(108.95, 34.2, 109, 34.35)]
FRAMES = {
    "pois": [shifted(TABLE, "gcj02").rename(columns={"lon": "lon_gcj02", "lat": "lat_gcj02"})],
    "roads": [ROADS.assign(highway="primary")[::5]],
    "zones": [
        gpd.GeoDataFrame({"zone_id": range(12)}, geometry=cells, crs=4326) for cells in (CELLS, CELLS[::-1])
    ],
    "boundary": [shapely.box(108.92, 34.24, 108.965, 34.3), shapely.box(108.9, 34.2, 109, 34.35)],
    "labels": [gpd.GeoDataFrame({"label": ["green", "Port"]}, geometry=HALVES, crs=4326)],
    "reference": [gpd.GeoDataFrame({"label": ["green", "public"]}, geometry=HALVES, crs=4326)],
}
LAYERS = st.sampled_from([(role, n) for role in list(FRAMES)[1:] for n in (*range(len(FRAMES[role])), None)])
LABELS = st.sampled_from(["green", "Harbour", "harbour", "老城", ""])
ZONINGS = st.sampled_from([("auto", 1500), ("square", 1500), ("square", 2000), ("h3", 1500)])
ROWS = st.lists(st.integers(0, 99), min_size=1, max_size=3)


def same(ours, theirs):
    pd.testing.assert_frame_equal(ours.mapped, theirs.mapped)
    pd.testing.assert_frame_equal(ours.cluster_table, theirs.cluster_table)
    assert list(ours.colours.items()) == list(theirs.colours.items())


class EditedStudy(RuleBasedStateMachine):
    """It keeps its own history of frames, parameters and edits, which undo and redo must follow."""

    @initialize(method=st.sampled_from(["counts", "auto"]), zones=st.sampled_from([0, 1, None]))
    def start(self, method, zones):
        self.folder = TemporaryDirectory()
        study = Study(method=method, n_clusters=3, cell_size=1500, split="random", iterations=5, dimensions=4)
        frames = {"pois": FRAMES["pois"][0]} | ({} if zones is None else {"zones": FRAMES["zones"][zones]})
        self.open(study.variant(**{role: study.read_layer(role, frames[role]) for role in frames}), frames)

    def open(self, study, frames):
        self.store, self.past, self.future = Store(study), [], []
        self.now = self.state(frames)

    def state(self, frames):
        study = self.store.study
        return frames, {name: getattr(study, name) for name in (*PARAMETERS, "edits")}

    def step(self, action, **frames):
        """Make an edit, undo it and redo it."""
        steps, version = len(self.store.done), self.store.version
        before = self.store.study.mapped
        action()
        assert self.store.notice == ""
        if self.store.version > version:
            self.past += [self.now] * (len(self.store.done) - steps)  # A drag is one step.
            self.now, self.future = self.state(self.now[0] | frames), []
        if len(self.store.done) > steps:
            self.undo()
            pd.testing.assert_frame_equal(self.store.study.mapped, before)
            self.redo()

    @rule(number=st.integers(0, 2), label=LABELS)
    def name(self, number, label):
        seen = self.store.study
        number %= len(seen.cluster_cards)
        self.step(lambda: self.store.edit(seen, lambda study: study.name_cluster(number, label)))

    @rule(rows=ROWS, label=LABELS, teach=st.booleans())
    def correct_or_teach(self, rows, label, teach):
        seen = self.store.study
        zones = seen.zone_layer["zone_id"].iloc[np.mod(rows, seen.n_zones)]
        self.step(lambda: self.store.edit(seen, lambda study: study.relabel(zones, label, teach=teach)))
        corrected = self.store.study.corrections[zones.index].fillna("")
        assert set(corrected.str.lower()) == {label.lower()}

    @rule(zoning=ZONINGS, n_clusters=st.integers(2, 3))
    def rezone(self, zoning, n_clusters):
        self.step(lambda: self.store.change(zone_kind=zoning[0], cell_size=zoning[1], n_clusters=n_clusters))

    @rule(choice=LAYERS)
    def add_or_remove_a_layer(self, choice):
        role, number = choice
        frame = None if number is None else FRAMES[role][number]
        layer = None if number is None else self.store.study.read_layer(role, frame)
        self.step(lambda: self.store.change(**{role: layer}), **{role: frame})

    @precondition(lambda self: self.now[0].get("zones") is not None)
    @rule()
    def add_a_table_of_ids(self):
        """Whatever follows, it must act as the polygons of the zones that it named."""
        table = pd.DataFrame({"zone_id": range(9), "label": ["green"] * 3 + ["Port"] * 6})
        ground = self.now[0]["zones"].merge(table).drop(columns="zone_id")
        layer = self.store.study.read_layer("labels", table)
        self.step(lambda: self.store.change(labels=layer), labels=ground)

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        self.store.undo()
        self.future.append(self.now)
        self.now = self.past.pop()

    @precondition(lambda self: self.future)
    @rule()
    def redo(self):
        self.store.redo()
        self.past.append(self.now)
        self.now = self.future.pop()

    @rule()
    def save_and_reopen(self):
        opened = Study(self.store.study.save(Path(self.folder.name) / "study.uzs"))
        same(opened, self.store.study)
        self.open(opened, self.now[0])

    @invariant()
    def equals_a_study_built_afresh(self):
        frames, values = self.now
        same(self.store.study, Study(**frames, **values))

    @invariant()
    def the_map_the_cards_and_the_export_agree(self):
        study = self.store.study
        table = pd.read_csv(io.BytesIO(table_bytes(study, "zones")), dtype={"cluster_name": "str"})
        assert colour_zones(study, "function").colours.tolist() == [
            study.colours[f] for f in table["function"]
        ]
        cards, clustered = cluster_cards(study), table[table["cluster"] >= 0]
        assert cards["zones"].to_dict() == clustered["cluster"].value_counts().to_dict()
        assert (
            clustered["cluster_name"].fillna("").tolist()
            == cards["name"][clustered["cluster"]].fillna("").tolist()
        )
        assert (
            colour_zones(study, "cluster").colours[clustered.index].tolist()
            == cards["colour"][clustered["cluster"]].tolist()
        )

    def teardown(self):
        if hasattr(self, "folder"):
            self.folder.cleanup()


TestRandomEdits = EditedStudy.TestCase
TestRandomEdits.settings = settings(max_examples=6, stateful_step_count=12, phases=["generate"])
