"""Notes that travel with a table: what its reader left out, replaced or chose.

The tables from `read_parts`, `read_table`, `read_roads`, `read_boundary` and `read_labels` carry the
notes of their source. Whoever turns them into a layer of the city passes on `notes_of(*tables)`.
The notes are kept in `attrs` as plain data, because Parquet stores `attrs` as JSON.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from urbanzones.messages import Column, Message, Setting, Text


def add_notes(table: pd.DataFrame, notes: Iterable[Message]) -> None:
    if data := [_to_data(note) for note in notes]:
        table.attrs["notes"] = [*table.attrs.get("notes", ()), *data]


def notes_of(*tables: pd.DataFrame | None) -> tuple[Message, ...]:
    """Return the notes of some tables, each note once."""
    data = (note for table in tables if table is not None for note in table.attrs.get("notes", ()))
    return tuple(dict.fromkeys(map(_from_data, data)))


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


def _to_data(value: Any) -> Any:
    if isinstance(value, Message):
        values = {name: _to_data(part) for name, part in value.values.items()}
        return {"key": value.key, "severity": value.severity, "values": values}
    if isinstance(value, Setting | Column):
        return vars(value)
    return [_to_data(part) for part in value] if isinstance(value, tuple | list) else value


def _from_data(data: Any) -> Any:
    if not isinstance(data, dict):
        return tuple(map(_from_data, data)) if isinstance(data, list) else data
    if "key" not in data:
        return Column(**data) if "role" in data else Setting(**data)
    values = {name: _from_data(part) for name, part in data["values"].items()}
    return Message(data["key"], severity=data["severity"], **values)
