"""Turning bytes into text."""

import io
import re

from urbanzones.messages import Message, Setting, Text, counted

DOUBTFUL = 0.025  # by trial: chardet gave damaged Chinese text under 0.01, and two sound characters 0.035


def encoding_of(data: bytes, *, sure: bool = True) -> str:
    """Return the encoding that chardet detects. With `sure`, a mere guess raises a `UnicodeError`."""
    import chardet

    # ASCII lines say nothing about the encoding, and many of them would hide one Chinese header.
    lines = b"".join(line for line in io.BytesIO(data) if not line.isascii()) or data[:1000]
    if b"\0" in data[:100]:  # UTF-16, which cannot be cut into lines by its bytes
        lines = data[:100_000]
    found = chardet.detect(lines, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(lines) + 1)
    # Latin text with a few accents scores low too, but its bytes above 127 mostly stand alone.
    runs = re.findall(rb"[\x80-\xff]+", lines[:100_000])
    if sure and found["confidence"] < DOUBTFUL and sum(map(len, runs)) > 1.5 * len(runs):
        raise UnicodeError
    return found["encoding"] or "utf-8"


def decode(data: bytes, name: Text, encoding: str | None) -> tuple[str, list[Message]]:
    """Decode a file. In an encoding that the user gave, damaged characters are replaced and counted."""
    content = data.decode(encoding or encoding_of(data), errors="replace" if encoding else "strict")
    return content.removeprefix("\ufeff"), replaced(content.count("\ufffd"), name)


def replaced(count: int, name: Text) -> list[Message]:
    note = counted(
        "{file}: 1 character is damaged or in another encoding, and is shown as \ufffd.",
        "{file}: {count:,} characters are damaged or in another encoding, and are shown as \ufffd. "
        "If names look wrong, check {encoding}.",
        count,
        severity="warning",
        file=name,
        encoding=Setting("encoding"),
    )
    return [note] if count else []
