"""The data dialog: drop files or name a city, check the preview, correct the reading, and open it."""

from functools import partial

import panel as pn
import param
from panel.viewable import Viewable

from urbanzones_dashboard.data.form import Form
from urbanzones_dashboard.data.uploads import ROLES, Trial, Uploads
from urbanzones_dashboard.dialogs import CSS, LOOK, WIDE, Dialog
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.runner import message
from urbanzones_dashboard.state.store import Store

HELP = (
    "CSV, Excel, Parquet, GeoJSON, GeoPackage, shapefiles, zips, OSM extracts and study files. "
    "Layers without POIs are added to the present city."
)
CHUNK_BYTES = 8_000_000
"""Files are sent in chunks, because Bokeh drops the connection at a message of over 20 MB."""
UPLOAD_DELAY = 0.3
"""Seconds to wait for the next file of one drop. It is a round number, not a measured one."""


class DataDialog(Dialog):
    """It is open while the store wants data. The present study changes only when the button is pressed."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._runner, self._finished = store.runner(), True
        store.param.watch(self._follow_store, "requested_role")
        self.modal.param.watch(lambda event: event.new or store.param.update(requested_role=None), "open")

    def build(self) -> Viewable:
        self._heading = pn.widgets.StaticText(**LOOK | {"margin": (0, 0, 10, 0)})
        self._left = pn.Column(styles={"flex": "none", "width": "440px", "height": "100%"}, scroll="y-auto")
        self._preview = pn.Column(sizing_mode="stretch_both", styles={"min-height": "0"})
        self._outcome = Markup("data_outcome.html", stylesheets=[CSS])
        self._button = pn.widgets.Button(color="primary", on_click=self._open, align="end", **LOOK)
        right = pn.Column(self._preview, self._outcome, self._button, margin=(0, 0, 0, 18))
        self.store.param.watch(self._draw, "progressed")
        body = pn.Row(self._left, right, height=620, styles={"max-height": "calc(100vh - 180px)"}, **WIDE)
        return pn.Column(self._heading, body)

    def _follow_store(self, event: param.parameterized.Event) -> None:
        if event.new is None:
            self.modal.open = False
            return
        self.display()
        title = f"Add: {ROLES[event.new]}" if event.new in ROLES else "Open data"
        self._heading.value = f"<h2>{title}</h2>{HELP}"
        if self._finished:
            self._reset()
        self._draw()

    def _reset(self) -> None:
        self._uploads, self._form, self._finished = Uploads(), Form(), False
        self._form.param.watch(self._try, [name for name in Form.param if name != "name"])
        self._dropper = pn.widgets.FileDropper(multiple=True, previews=[], chunk_size=CHUNK_BYTES, **WIDE)
        self._dropper.param.watch(self._dropped, "value")
        self._left.objects = [self._dropper, self._form]
        self._show(Trial())

    def _dropped(self, event: param.parameterized.Event) -> None:
        new = {name: content for name, content in event.new.items() if content is not None}
        event.new.update(dict.fromkeys(new))  # The widget need not keep a copy in memory.
        self._uploads.pending |= new
        if self.store.requested_role in ROLES:
            self._form.roles |= dict.fromkeys(new, self.store.requested_role)
        if self._finished:  # The widget tells of a file only once the whole of it has arrived.
            self._finished, self.store.requested_role = False, ""
            self.store.notice = "A file was still uploading. To include it, open the data again."
        self._try(delay=UPLOAD_DELAY)

    def _try(self, *events: object, delay: float = 0) -> None:
        """Read the files as the form describes them, on a thread."""
        roles = {name: self._form.roles.get(name) for name in self._dropper.value}
        read = partial(self._uploads.attempt, self._form.request(), roles, self.store.study.variant())
        self._runner.cancel()
        self._trial = Trial()
        self._runner.run(
            read, self._show, lambda error: self._show(Trial(problem=message(error))), delay=delay
        )

    def _show(self, trial: Trial) -> None:
        self._trial = trial
        self._preview.objects = (
            [pn.pane.HoloViews(trial.map, linked_axes=False, margin=0)] if trial.map else []
        )
        self._form.display(trial)
        self._button.label = "Add to this study" if trial.adds else "Open"
        self._draw()

    def _draw(self, *events: object) -> None:
        if self.store.requested_role is not None:
            self._outcome.show(trial=self._trial, runner=self._runner)
            self._button.disabled = self._trial.study is None

    def _open(self, event: object) -> None:
        if study := self._trial.study:
            if self._trial.adds:
                study.edits = self.store.study.edits
            self._trial, self._finished = Trial(), True
            self.store.open(study)
