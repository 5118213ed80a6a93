"""A scheme: a list of classes, each a sum of fine uses, with a code, names and a colour."""

import csv
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Self

from urbanzones.functions import UNIDENTIFIED
from urbanzones.messages import Message, Text, by_language
from urbanzones.uses import USES

Uses = tuple[str, ...]
"""Some fine uses, in the order of `USES`. It is empty for a label that says nothing about use."""

SCHEMES = {
    "functions": Message("Five functions"),
    "gb50137": Message("GB 50137"),
    "mnr2023": Message("MNR 2023 guide"),
    "euluc1": Message("EULUC level I"),
    "euluc2": Message("EULUC level II"),
    "uses": Message("Fine uses"),
}
"""The title of each built-in scheme. Its classes are in data/."""
MIXED_SIGN = "+"
"""It joins the values, and the codes, of a mixed zone's two classes."""
_SHORT_ZH = {
    "公共管理与公共服务设施用地": "公共服务",
    "公共管理与公共服务用地": "公共服务",
    "公共管理和服务用地": "公共服务",
    "商业服务业设施用地": "商业",
    "商业服务业用地": "商业",
    "道路与交通设施用地": "交通",
    "绿地与广场用地": "绿地",
    "绿地与开敞空间用地": "绿地",
    "公园与绿地用地": "绿地",
    "体育与文化用地": "文体",
    "非建设用地": "非建设用地",
}
"""How the standards' long names stand beside other names, as in that of a mixture."""


@dataclass(frozen=True)
class LandClass:
    """One class of a scheme.

    `value` stands in results, and is the same in every language. Among the built-in schemes, one value
    always means the same uses.
    """

    value: str
    code: str
    name: str
    name_zh: str
    colour: str
    uses: Uses

    @classmethod
    def from_row(cls, row: Mapping[str, str]) -> Self:
        """The class in a row of a scheme's table."""
        uses = in_order(row["uses"].split())
        return cls(row["class"], row["code"], row["name"], row["name_zh"], row["colour"], uses)


@dataclass(frozen=True)
class Scheme:
    """Classes in legend order. A value that is none of them is a user's own, and is its own code and name."""

    classes: tuple[LandClass, ...]

    @cached_property
    def by_value(self) -> dict[str, LandClass]:
        return {each.value: each for each in self.classes}

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(self.by_value)

    @property
    def colours(self) -> dict[str, str]:
        return {each.value: each.colour for each in self.classes if each.colour}

    @property
    def class_of_use(self) -> dict[str, str]:
        """The value of the class that holds each fine use."""
        return {use: each.value for each in self.classes for use in each.uses}

    def holding(self, uses: Iterable[str]) -> tuple[str, ...]:
        """The values of the classes that hold any of these uses."""
        wanted = set(uses)
        return tuple(each.value for each in self.classes if wanted.intersection(each.uses))

    def place(self, value: str) -> tuple[int, bool, str]:
        """A key that sorts classes into legend order: the scheme's, the user's own, then `unidentified`."""
        number = self.values.index(value) if value in self.by_value else len(self.classes)
        return number, value == UNIDENTIFIED, value

    def code(self, value: str) -> str:
        """A class's code, such as "R", or "R+B" for a mixed zone."""
        if pair := self._pair(value):
            return MIXED_SIGN.join(each.code for each in pair)
        return self.by_value[value].code if value in self.by_value else value

    def name(self, value: str) -> Text:
        """A class's name for people, in the reader's language."""
        if value == UNIDENTIFIED:
            return Message("unidentified")
        if pair := self._pair(value):
            return _mixed_name(*pair)
        known = self.by_value.get(value)
        return by_language(en=known.name, zh=known.name_zh) if known else value

    def short_name(self, value: str) -> Text:
        """The `name` of one of the classes, for a narrow place. The standards' Chinese names are long."""
        return by_language(en=self.by_value[value].name, zh=_short_zh(self.by_value[value]))

    def title(self, value: str) -> Text:
        """The `name`, after the code where the scheme has codes: "R Residential". Legends show this."""
        code = self.code(value)
        return (
            self.name(value) if code == value else Message("{code} {name}", code=code, name=self.name(value))
        )

    def _pair(self, value: str) -> list[LandClass]:
        parts = value.split(MIXED_SIGN)
        is_pair = len(parts) == 2 and value not in self.by_value and self.by_value.keys() >= set(parts)
        return [self.by_value[part] for part in parts] if is_pair else []


def _short_zh(known: LandClass) -> str:
    return _SHORT_ZH.get(known.name_zh) or known.name_zh.removesuffix("用地") or known.name


def _mixed_name(first: LandClass, second: LandClass) -> Message:
    english = f"{first.name} and {second.name[:1].lower() + second.name[1:]}"
    if {first.value, second.value} == {"residential", "commercial"}:
        return by_language(en=english, zh="商住混合")
    short = map(_short_zh, (first, second))
    return by_language(en=english, zh="{}与{}混合".format(*short) if first.name_zh else "")


def in_order(uses: Iterable[str]) -> Uses:
    """The distinct uses, in the order of `USES`."""
    return tuple(sorted(set(uses), key=USES.index))


@cache
def built_in(name: str) -> Scheme:
    """One of `SCHEMES`."""
    return Scheme(tuple(map(LandClass.from_row, data_rows(name))))


def data_rows(name: str) -> list[dict[str, str]]:
    """The rows of a table in data/."""
    lines = (files(__package__) / "data" / f"{name}.csv").read_text("utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))
