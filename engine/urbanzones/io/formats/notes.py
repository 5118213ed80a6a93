"""Notes that travel with a table: what its reader left out, replaced or chose.

The tables from `read_parts`, `read_table`, `read_roads`, `read_boundary` and `read_labels` carry the
notes of their source. Whoever turns them into a layer of the city passes on `notes_of(*tables)`.
The notes are kept in `attrs` as plain data, because Parquet stores `attrs` as JSON.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.messages import Column, Message, Setting, Text


def add_notes(table: pd.DataFrame, notes: Iterable[Message]) -> None:
    if data := [to_json(note) for note in notes]:
        table.attrs["notes"] = [*table.attrs.get("notes", ()), *data]


def notes_of(*tables: pd.DataFrame | None) -> tuple[Message, ...]:
    """Return the notes of some tables, each note once."""
    data = (note for table in tables if table is not None for note in table.attrs.get("notes", ()))
    return tuple(dict.fromkeys(map(from_json, data)))


def by_reason(dropped: Mapping[Message, int]) -> tuple[Message, ...]:
    return tuple(Message("{reason}: {count:,}", reason=why, count=int(n)) for why, n in dropped.items() if n)


def rows_left_out(name: Text, total: int, dropped: Mapping[Message, int]) -> tuple[Message, ...]:
    """Make the note that counts a table's dropped rows by reason. There is none if all rows were kept."""
    why = by_reason(dropped)
    kept = int(total - sum(dropped.values()))
    note = Message(
        "{file}: kept {kept:,} of {read:,} rows ({why:; }).", file=name, kept=kept, read=int(total), why=why
    )
    return (note,) if why else ()


def to_json(value: Any) -> Any:
    """Convert a message, or one of its values, to JSON data."""
    if isinstance(value, Message):
        values = {name: to_json(part) for name, part in value.values.items()}
        implied = Message(value.key, **value.values).about == value.about
        about = None if implied else to_json(value.about[0])
        return {"key": value.key, "values": values, "severity": value.severity, "about": about}
    if isinstance(value, Setting | Column):
        return {name: to_json(part) for name, part in vars(value).items()}
    if isinstance(value, tuple | list):
        return [to_json(part) for part in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | None) else str(value)


def from_json(data: Any) -> Any:
    """The inverse of `to_json`. It raises an error for a message that cannot be worded."""
    if not isinstance(data, dict):
        return tuple(map(from_json, data)) if isinstance(data, list) else data
    if "key" not in data:
        return Column(**data) if "role" in data else Setting(**data)
    if re.search(r"\{[^}]*\d{3}", data["key"]):
        raise ValueError("A field of this width would fill the memory.")
    values = {name: from_json(part) for name, part in data["values"].items()}
    str(message := Message(data["key"], severity=data["severity"], about=from_json(data["about"]), **values))
    return message
