"""The study's warnings, in a strip above the map."""

from typing import ClassVar

from panel.viewable import Viewable

from urbanzones.messages import Text
from urbanzones.views.captions import warnings_and_notes
from urbanzones_dashboard.markup import Markup
from urbanzones_dashboard.state.store import Snapshot
from urbanzones_dashboard.view import View


class Attention(View):
    """Shows what needs the user's attention. Once it is folded, it stays so until the warnings change."""

    styles: ClassVar[dict[str, str]] = {"flex": "none", "width": "100%"}
    dims = shows_errors = False
    delay = 0.3

    def build(self) -> Viewable:
        self._markup = Markup("attention.html")
        return self._markup

    def prepare(self, snapshot: Snapshot) -> list[Text]:
        return warnings_and_notes(snapshot.study)[0]

    def draw(self, warnings: list[Text]) -> None:
        self._markup.show(warnings=warnings, key=hash(tuple(map(str, warnings))))
