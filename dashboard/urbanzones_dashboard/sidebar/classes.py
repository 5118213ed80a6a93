"""The scheme of classes and the mixed share, and a dialog for a scheme's file and for matching labels."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import markupsafe
import pandas as pd
import panel as pn
import param
from panel.viewable import Viewable

from urbanzones import InputError, Study
from urbanzones.export.tables.spreadsheets import table_to_bytes
from urbanzones.messages import Message, joined
from urbanzones.schemes import SCHEMES
from urbanzones.schemes.crosswalk import key_of
from urbanzones.schemes.files import AUTOMATIC, read_crosswalk, read_scheme, scheme_table
from urbanzones.schemes.scheme import MIXED_SIGN
from urbanzones.study.classes import OWN, ROLES
from urbanzones.study.planning import plan
from urbanzones.uses import USE_NAMES
from urbanzones.views.headers import MATCHED_BY
from urbanzones_dashboard import dialogs
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot, Store
from urbanzones_dashboard.tabs.table import TABLE_THEME
from urbanzones_dashboard.view import View
from urbanzones_dashboard.widgets import STYLE, WIDE, button
from urbanzones_dashboard.wording import on_page, tr, translate_parameters

OWN_FILE = "file"
MIXED_SHARES = (0.3, 0.4, 0.5, 0.6, 0.7)
"""The shares on offer. The papers use 50%."""
CLASSES_WIDTH = 370
FILES = {"scheme": Message("A scheme of your own"), "crosswalk": Message("A match of your own")}
# A list of under half the table's height fits either below or above any row.
_SMALL_TEXT = """:host .tabulator, :host .tabulator-edit-list { font-size: 12px; }
:host .tabulator-edit-list { max-height: 180px; }"""


class ClassControls(pn.viewable.Viewer):
    """One row of the left column. `edit` opens the `ClassesDialog`."""

    scheme: Any = param.Selector(objects=[AUTOMATIC, *SCHEMES, OWN_FILE], label="Classes")
    mixed: Any = param.Selector(objects=[0.0], label="Mixed below")

    def __init__(self, store: Store, edit: Callable[[], None]) -> None:
        super().__init__()
        translate_parameters(self)
        self._store, self._edit = store, edit

    def __panel__(self) -> Viewable:
        titles = {AUTOMATIC: Message("Automatic"), **SCHEMES, OWN_FILE: Message("Your own scheme…")}
        options = {on_page(title): name for name, title in titles.items()}
        scheme = pn.widgets.Select.from_param(self.param.scheme, options=options, **WIDE | {"margin": 0})
        mixed = pn.widgets.Select.from_param(self.param.mixed, width=76, margin=(0, 0, 0, 6), **STYLE)
        self._match = button(Message("Match labels to classes…"), self._edit, **WIDE)
        self._follow_study()
        for name in ("scheme", "mixed"):
            self.param.watch(self._submit, name)
        self._store.param.watch(self._follow_study, "version")
        return pn.Column(pn.Row(scheme, mixed, **WIDE), self._match, sizing_mode="stretch_width")

    def _values(self) -> dict[str, Any]:
        study = self._store.study
        return {
            "scheme": study.scheme if isinstance(study.scheme, str) else OWN_FILE,
            "mixed": study.mixed or 0.0,
        }

    def _follow_study(self, event: object = None) -> None:
        values = self._values()
        shares = sorted({*MIXED_SHARES, values["mixed"]} - {0})
        # The options come first, since a menu drops a value that it does not offer.
        self.param.mixed.objects = {tr("Off"): 0.0} | {f"{100 * share:g}%": share for share in shares}
        self.param.update(**values)
        study = self._store.study
        needed = values["scheme"] == OWN_FILE or not ROLES.keys().isdisjoint(study.layer_names)
        # A change of `visible` repaints the map at once, which fails while its selection is being cleared.
        self._match.styles = {"display": "block" if needed else "none"}

    def _submit(self, event: param.parameterized.Event) -> None:
        if event.new == self._values()[event.name]:
            return
        if event.new == OWN_FILE:
            self._edit()
        else:
            self._store.change(**{event.name: event.new or None})
        self._follow_study()


@dataclass(frozen=True)
class Matches:
    """The scheme's classes, the `match_table` in words and by label, and the target of each choice."""

    classes: list[dict[str, Any]]
    table: pd.DataFrame
    targets: dict[str, str | None]


class MatchEditor(View):
    """Lists the scheme's classes, and the labels of every layer with the class that each is matched to."""

    def build(self) -> Viewable:
        self._classes, self._hint = Markup("classes.html"), Markup("matches.html")
        titles = {
            "layer": tr("Layer"),
            "label": tr("Label"),
            "count": tr("Rows"),
            "class": tr("Class (click to change)"),
            "matched_by": tr("Matched by"),
        }
        self._table = pn.widgets.Tabulator(
            pd.DataFrame(columns=list(titles)), titles=titles, show_index=False, sortable=False,
            selectable=False, layout="fit_columns", formatters=dict.fromkeys(("label", "class"), "textarea"),
            widths={"layer": 84, "label": 140, "count": 62, "matched_by": 96}, pagination=None,
            height=380, sizing_mode="stretch_width", margin=0, stylesheets=[TABLE_THEME, _SMALL_TEXT],
        )  # fmt: skip
        self._table.on_edit(self._matched)
        self._right = pn.Column(self._hint, sizing_mode="stretch_width", margin=(0, 0, 0, 24))
        return pn.Row(pn.Column(self._classes, width=CLASSES_WIDTH), self._right, sizing_mode="stretch_width")

    def prepare(self, snapshot: Snapshot) -> Matches:
        study = snapshot.study
        scheme, table = study.class_scheme, study.match_table
        titles = {value: on_page(study.class_title(value)) for value in scheme.values}
        colours = scheme.colours | dict(study.edits.colours)
        classes = [
            {
                "title": titles[each.value],
                "colour": colours[each.value],
                "uses": joined(map(USE_NAMES.get, each.uses)),
            }
            for each in scheme.classes
        ]
        found = (
            scheme.holding(study.matches(role)[label].uses)
            for role, label in table[["layer", "label"]].values
        )
        described = {} if study.plan_layer is None else plan.descriptions(study).to_dict()
        worded = (
            table.drop(columns="code")
            .set_axis(table["label"].to_numpy())
            .assign(
                label=[
                    f"{label} {described.get(label, '')}".strip() if role == "plan" else label
                    for role, label in table[["layer", "label"]].values
                ],
                layer=[on_page(ROLES[role]) for role in table["layer"]],
                matched_by=[on_page(MATCHED_BY[how]) for how in table["matched_by"]],
                **{"class": [" + ".join(titles[value] for value in values) or "–" for values in found]},
            )
        )
        targets = {titles[each.value]: f" {MIXED_SIGN} ".join(each.uses) for each in scheme.classes}
        others = {tr("A class of its own"): OWN, tr("Match automatically"): None}
        return Matches(
            classes, worded.iloc[(table["matched_by"] != "none").argsort(kind="stable")], targets | others
        )

    def draw(self, matches: Matches) -> None:
        self._matches, table = matches, matches.table.reset_index(drop=True)
        self._classes.show(classes=matches.classes)
        self._hint.show(labels=len(table), automatic=self.store.study.scheme == AUTOMATIC)
        # Tabulator shows cells as text, but the labels of an editor's list as HTML.
        choices = [{"value": title, "label": str(markupsafe.escape(title))} for title in matches.targets]
        editors = dict.fromkeys(table) | {"class": {"type": "list", "values": choices}}
        if editors != self._table.editors:
            self._table.editors = editors
        if not table.equals(self._table.value):
            self._table.value = table.copy()
        if (shown := [self._hint, self._table] if len(table) else [self._hint]) != self._right.objects:
            self._right.objects = shown

    def _matched(self, event: Any) -> None:
        if event.value in self._matches.targets:
            label, target = self._matches.table.index[event.row], self._matches.targets[event.value]
            others = {
                each: to for each, to in self.store.study.crosswalk.items() if key_of(each) != key_of(label)
            }
            self.store.change(crosswalk=others if target is None else others | {label: target})
        self.refresh()


class ClassesDialog(dialogs.Dialog):
    """Holds the `MatchEditor`, and takes and gives the files of a scheme and of a crosswalk."""

    def build(self) -> Viewable:
        editor, self._problem = MatchEditor(self.store), Markup("text.html", stylesheets=[dialogs.CSS])
        self.modal.param.watch(lambda event: editor.param.update(active=event.new), "open")
        scheme = self._files("scheme", read_scheme, lambda study: scheme_table(study.class_scheme))
        crosswalk = self._files("crosswalk", read_crosswalk, lambda study: study.match_table)
        scheme.param.update(width=CLASSES_WIDTH, margin=(0, 24, 0, 0))
        heading = pn.pane.HTML(f"<h2>{tr('Classes and labels')}</h2>", **dialogs.LOOK)
        return pn.Column(heading, editor, pn.Row(scheme, crosswalk), self._problem, **dialogs.WIDE)

    def _files(
        self, name: str, read: Callable[[Path], Any], table: Callable[[Study], pd.DataFrame]
    ) -> pn.Column:
        """Make a field that sets a parameter from a file, and a button that downloads one to start from."""

        def take(event: param.parameterized.Event) -> None:
            if not event.new:
                return
            with TemporaryDirectory() as folder:
                (path := Path(folder) / Path(field.filename).name).write_bytes(event.new)
                try:
                    self.store.change(**{name: read(path)})
                    self._problem.show()
                except InputError as error:
                    self._problem.show(text=error.message, kind="problem")
            field.clear()

        field = pn.widgets.FileInput(accept=".csv,.tsv,.txt,.xls,.xlsx", width=250, **dialogs.LOOK)
        field.param.watch(take, "value")
        download = pn.widgets.FileDownload(
            callback=lambda: BytesIO(table_to_bytes(table(self.store.study), "csv")),
            filename=f"{name}.csv", label=tr("Download"), **dialogs.LOOK,
        )  # fmt: skip
        return pn.Column(
            pn.pane.HTML(f"<h3>{on_page(FILES[name])}</h3>", **dialogs.LOOK),
            pn.Row(field, download, styles={"gap": "6px"}),
        )
