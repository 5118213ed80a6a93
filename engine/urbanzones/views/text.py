"""Fitting users' text into a figure or a chart."""

import re
from collections.abc import Callable

from rich.cells import cell_len, set_cell_size

CHINESE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
"""The ranges of the Chinese characters and their punctuation, for a regular expression."""

_LAND_USE_WORDS = (
    "用地|居住|城镇|住宅|村庄|公共|公用|管理|服务业?|设施|商业|商务|商住|办公|行政|教育|科研|医疗|卫生|文化|文体|体育|"
    "工业|工矿|物流|仓储|道路|交通|运输|场站|公园|绿地|广场|开敞|空间|非?建设|混合"
)
"""The words of the classes' Chinese names. A short label that is broken inside a word is hard to read."""

# A line may end after a space, a hyphen or a slash, and between Chinese characters. As in GB/T 15834, no
# line starts with a closing mark or ends with an opening one. A zone's id and "K = 6" stay whole.
_PIECE = re.compile(
    rf"(?:© )?[(（“《]*(?:{_LAND_USE_WORDS}|[{CHINESE}]|(?:\w = |\d+-)?[^\s{CHINESE}/-]+[/-]?|\S)"
    r"[)）”》，。、；：！？,.;:]*"
    r"(?: [·+]| \d+(?:。|\.(?!\S)))?\s*"  # A joining sign or a sentence's last number stays with its word.
)
_LONE = re.compile("[\u4e00-\u9fff][。）]?")
_COMPANY = re.compile("(?<=、)[\u4e00-\u9fff]{1,2}$|(?<=[\u4e00-\u9fff]{2})[\u4e00-\u9fff]$")
"""What joins a lone character from the line above: the start of its short name, or else one character."""


def clipped(text: object, width: int = 28) -> str:
    """The text on one line, without control characters, and cut off after `width`.

    The width counts Latin letters, and a Chinese character takes two.
    """
    line = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()
    return line if cell_len(line) <= width else set_cell_size(line, width - 1).rstrip() + "…"


def pieces(text: str) -> list[str]:
    """The parts of a text between which a line may end."""
    return _PIECE.findall(text)


def with_breaks(text: str) -> str:
    """The text with a zero-width space wherever Chinese may break, for CSS's `word-break: keep-all`."""
    return "".join(re.sub(f"(?<=[{CHINESE}])$", "\u200b", piece) for piece in pieces(text)).rstrip("\u200b")


def wrapped(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Break a text into lines that each fit. Only a word that is too long for a line is split."""
    if fits(text):
        return [text] if text else []
    lines = [""]
    for piece in pieces(text):
        for part in [piece] if fits(piece.rstrip()) else piece:
            if lines[-1] and not fits((lines[-1] + part).rstrip()):
                lines.append("")
            lines[-1] += part
    # A Chinese character does not stand alone on the last line.
    if len(lines) > 1 and _LONE.fullmatch(lines[-1]) and (found := _COMPANY.search(lines[-2])):
        moved = found[0] + lines[-1]
        lines[-2:] = [lines[-2][: found.start()], moved] if fits(moved) else lines[-2:]
    return [line.strip().removesuffix(" ·") for line in lines]
