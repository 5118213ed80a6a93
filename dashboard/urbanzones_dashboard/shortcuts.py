"""Keyboard shortcuts, for which Panel has no component."""

from collections.abc import Callable, Mapping
from typing import Any

import param
from panel.custom import JSComponent

from urbanzones_dashboard.markup import STATIC


class Shortcuts(JSComponent):
    """An invisible component that calls a function when a key is pressed.

    It is inactive while it is hidden, while the user types in a field, and while it lies behind an
    open `pn.Modal`. One inside the dialog works.

    Parameters
    ----------
    actions : mapping of str to callable
        A function without arguments for each key, such as "1", "escape", "ctrl+z" or "ctrl+shift+z".
        "ctrl" also stands for the Command key.
    """

    keys = param.List(item_type=str)

    _esm = STATIC / "shortcuts.js"

    def __init__(self, actions: Mapping[str, Callable[[], object]], **params: Any) -> None:
        super().__init__(keys=list(actions), width=0, height=0, margin=0, **params)
        self._actions = actions

    def _handle_msg(self, data: str) -> None:
        self._actions[data]()
