"""A study's inputs, parameters and edits, with the record of reads that the cache needs."""

from collections.abc import Hashable, Iterable
from copy import copy
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

import param

from urbanzones.cache import Cache, Reads
from urbanzones.edits import Edits
from urbanzones.errors import InputError
from urbanzones.settings import INPUTS, PARAMETERS, ZONING, Inputs, Parameters, check_value

_TRACKED = dict.fromkeys((*INPUTS, *PARAMETERS, "edits"))


@dataclass(eq=False)
class Stamp:
    """Stands for one assignment of a layer. Its zone ids are those of the `zoning` of that moment."""

    zoning: dict[str, Any]


class Settings(Inputs, Parameters):
    """All that a study is. Everything else is derived from these, and is kept in `cache`."""

    edits = param.ClassSelector(
        class_=Edits, default=Edits(), instantiate=False, doc="The user's names, corrections and colours."
    )
    given: frozenset[str] = frozenset()
    """The settings that were passed as keywords, and so are neither defaults nor from a study file."""
    _reads: Reads | None = None

    def __init__(self, **values: Any) -> None:
        for name in values.keys() - _TRACKED.keys():
            if near := get_close_matches(name, _TRACKED, n=1):
                raise InputError(
                    "A study has no parameter '{name}'. Did you mean {near}?", name=name, near=near[0]
                )
            raise InputError("A study has no parameter '{name}'.", name=name)
        self.cache = Cache()
        self.stamps: dict[str, Stamp] = {}
        try:
            super().__init__(**values)
        except (ValueError, TypeError):
            for name, value in values.items():
                check_value(name, value)
            raise
        for name in list(self.stamps):
            self.stamp(name)  # The zoning is set by now, whatever the order of the keywords.

    def variant(self, **changes: Any) -> Self:
        """Copy the study with some settings changed.

        Parameters
        ----------
        **changes
            Inputs and parameters, as for `Study`.

        Returns
        -------
        Study
            It shares the cache, so common steps are computed once. With no changes it is a snapshot, which
            another thread can work on while this study moves on.
        """
        twin = type(self).__new__(type(self))
        Settings.__init__(twin, **self._values() | changes)
        twin.stamps |= {name: stamp for name, stamp in self.stamps.items() if name not in changes}
        twin.cache, twin._reads, twin.given = self.cache, self._reads, self.given.union(changes)
        return twin

    def stamp(self, name: str) -> None:
        """Note that a layer was assigned."""
        self.stamps.pop(name, None)
        if getattr(self, name) is not None:
            self.stamps[name] = Stamp({setting: copy(getattr(self, setting)) for setting in ZONING})

    def state(self) -> dict[str, Hashable]:
        """A hashable stand-in for each setting's value."""
        return {name: self.stamps.get(name) or _frozen(value) for name, value in self._values().items()}

    def recording(self, reads: Reads) -> Self:
        """A copy whose reads, and those of its variants, go into `reads`."""
        twin = self.variant()
        twin._reads = reads
        return twin

    def record(self, names: Iterable[str]) -> None:
        """Make the result that is being computed from this copy, if any, depend on these settings."""
        if self._reads is not None:
            self._reads.add(names)

    def __getattribute__(self, name: str) -> Any:
        if name in _TRACKED:
            self.record([name])
        elif name == "param":  # Any value can be read through it, as by `param.values()`.
            self.record(_TRACKED)
        return super().__getattribute__(name)

    def _values(self) -> dict[str, Any]:
        """Every setting, read without a record."""
        return {name: object.__getattribute__(self, name) for name in _TRACKED}


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple(value.items())
    return tuple(value) if isinstance(value, list) else value
