"""Turning bytes into text."""

import io


def encoding_of(data: bytes, given: str | None) -> str:
    """Return the user's encoding, or else the one that chardet detects."""
    if given:
        return given
    import chardet

    # ASCII lines say nothing about the encoding, and many of them would hide one Chinese header.
    lines = b"".join(line for line in io.BytesIO(data) if not line.isascii()) or data[:1000]
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(lines, encoding_era=era, max_bytes=len(lines) + 1)["encoding"] or "utf-8"


def decode(data: bytes, encoding: str | None) -> str:
    return data.decode(encoding_of(data, encoding)).removeprefix("\ufeff")
