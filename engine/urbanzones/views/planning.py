"""The balance table and the comparison with the plan, as people read them."""

import numpy as np
import pandas as pd

from urbanzones.analysis.balance import OUTSIDE, balance, with_percentages
from urbanzones.analysis.departures import UNPLANNED, departures, doubtful_zones, plan_matrix, planned_classes
from urbanzones.functions import stands_apart, tones
from urbanzones.messages import Message, Text, counted, sentences
from urbanzones.study import Study
from urbanzones.study.planning import districts, plan
from urbanzones.uses import USE_NAMES, USES
from urbanzones.views.colours import MUTED, NO_VALUE
from urbanzones.views.linked_zones import Cells, zones_by_pair

DECISION_NAMES = {
    "open": Message("to review"),
    "accepted": Message("accepted"),
    "dismissed": Message("dismissed"),
}
MOST_DIRECTIONS = 10
"""How many directions of departure get a colour on the map. More are hard to tell apart."""

Classes = tuple[pd.Series, dict[str, str], dict[str, Text]]
"""A key for each zone, and each key's colour and label."""


def balance_sheet(study: Study) -> pd.DataFrame:
    """The `balance` in hectares: the whole city and then each district, each closed by a row of totals.

    `place` numbers the city and the districts, and a row of totals has no `function` and no `colour`.
    """
    table = balance(study)
    blocks: list[tuple[Text, pd.DataFrame]] = [(study.shown_name, table)]
    if districts.parts(study) is not None:
        city = table.assign(district="").groupby(["district", "code", "function"], as_index=False).sum()
        city = with_percentages(city).set_index("function").reindex(study.colours).dropna()
        blocks = [(Message("All zones"), city.rename_axis("function").reset_index())]
        for name, rows in table.groupby("district", sort=False):
            blocks.append((Message("Outside the districts") if name == OUTSIDE else str(name), rows))
    numbers, sheet = table.select_dtypes("number").columns, []
    for place, (name, rows) in enumerate(blocks):
        common = {"place": place, "district": name}
        for row in rows.to_dict("records"):
            function = row["function"]
            sheet.append(
                row | common | {"class": study.class_name(function), "colour": study.colours[function]}
            )
        sheet.append(rows[numbers].sum().to_dict() | common | {"code": "", "class": Message("Total")})
    result = pd.DataFrame(sheet)[["place", "function", "colour", "district", "code", "class", *numbers]]
    areas = [name for name in numbers if name.endswith("_m2")]
    result[areas] /= 1e4
    return result.rename(columns={name: name.replace("_m2", "_ha") for name in areas})


def balance_zones(study: Study, row: pd.Series) -> np.ndarray:
    """The zones behind a row of the `balance_sheet`."""
    chosen = (study.mapped["function"] == row["function"]) | pd.isna(row["function"])
    if row["place"] and (parts := districts.parts(study)) is not None:
        name = balance(study)["district"].unique()[row["place"] - 1]
        chosen &= chosen.index.isin(parts["zone"][parts["district"].fillna(OUTSIDE) == name])
    return np.flatnonzero(chosen)


def balance_note(study: Study) -> Message:
    """What the columns of the balance mean, and what was assumed."""
    table = balance(study)
    parts = [
        Message(
            "The first area counts each zone whole, under its function. "
            "The area by shares divides each zone among the functions that it mixes."
        )
    ]
    if "floor_area_m2" in table and (assumed := table["assumed_floor_area_m2"].sum()):
        parts.append(
            Message(
                "{share:.0%} of the floor area is assumed: a building that states no floors has the median "
                "of those of its size, or else one floor.",
                share=assumed / table["floor_area_m2"].sum(),
            )
        )
    return sentences(parts)


def planned_name(study: Study, planned: str, *, short: bool = False) -> Text:
    """The name of a class, or the short names of a choice of several."""
    if planned == UNPLANNED:
        return Message("no clear plan")
    values = planned.split(plan.EITHER)
    return Message(
        "{names: or }", names=tuple(_name(study, each, short or len(values) > 1) for each in values)
    )


def _name(study: Study, value: str, short: bool) -> Text:
    scheme = study.class_scheme
    return scheme.short_name(value) if short and value in scheme.by_value else study.class_name(value)


def planned_code(study: Study, planned: str) -> Text:
    """The code of a class or of a choice of several, such as "M/W", or else its `planned_name`."""
    values = planned.split(plan.EITHER)
    codes = [study.class_code(value) for value in values]
    return planned_name(study, planned) if codes == values else "/".join(codes)


def planned_title(study: Study, planned: str) -> Text:
    """The `planned_name` after any codes, for a legend."""
    code, name = planned_code(study, planned), planned_name(study, planned)
    return name if code == name else Message("{code} {name}", code=code, name=name)


def standing(study: Study) -> pd.DataFrame:
    """The `departures` that the user has not dismissed."""
    table = departures(study)
    return table[table["decision"] != "dismissed"]


def departure_list(study: Study, *, short: bool = False) -> pd.DataFrame:
    """The `departures` by zone row, with classes and decisions by name, and the classes' colours.

    Readers see the confidence in a departure as its `probability`, lest they take it for that in the class.
    """
    table, colours = pd.DataFrame(departures(study)), planned_colours(study)
    described = plan.legend(study).set_index("label")["description"]
    return pd.DataFrame(
        {
            "zone_id": table["zone_id"],
            "planned": table["planned"].map(lambda name: planned_name(study, name, short=short)),
            "plan_label": (table["plan_label"] + " " + table["plan_label"].map(described)).str.strip(),
            "found": table["found"].map(lambda name: _name(study, name, short)),
            "probability": table["confidence"],
            "area_ha": table["area_m2"] / 1e4,
            "decision": table["decision"].map(DECISION_NAMES),
            "evidence": table["evidence"],
            "planned_colour": table["planned"].map(colours),
            "found_colour": table["found"].map(study.colours),
        }
    )


def departure_totals(study: Study) -> Message:
    """How many departures stand, on how much of the area that could be compared with the plan."""
    table, compared = standing(study), study.zone_areas[plan.planned(study).notna()]
    return counted(
        "{count:,} departure, on {area:,.2f} of the {compared:,.1f} km² compared",
        "{count:,} departures, on {area:,.2f} of the {compared:,.1f} km² compared",
        len(table),
        area=table["area_m2"].sum() / 1e6,
        compared=compared.sum() / 1e6,
    )


def doubts(study: Study) -> Message | None:
    """How many zones were kept off the list for weak evidence, if any."""
    count = len(doubtful_zones(study))
    return (
        counted(
            "{count:,} zone differs from the plan on weak evidence, and is not listed.",
            "{count:,} zones differ from the plan on weak evidence, and are not listed.",
            count,
        )
        if count
        else None
    )


def departure_matrix(study: Study) -> pd.DataFrame:
    """The area of the standing departures in km², in the shape of `plan_matrix`."""
    areas = standing(study).groupby(["planned", "found"])["area_m2"].sum() / 1e6
    return areas.unstack().reindex_like(plan_matrix(study)).fillna(0)


def plan_zones(study: Study) -> Cells:
    """The zones of each planned and found class."""
    return zones_by_pair(planned_classes(study), study.mapped["function"])


def plan_legend(study: Study) -> pd.DataFrame:
    """How each of the plan's labels was read, the largest in the zones first."""
    table = plan.legend(study).sort_values("area_m2", ascending=False, kind="stable")

    def names(uses: frozenset[str]) -> Message:
        return Message("{names}", names=tuple(USE_NAMES[use] for use in USES if use in uses))

    return pd.DataFrame(
        {
            "plan_label": table["label"],
            "description": table["description"],
            "planned": [planned_name(study, name) for name in table["planned"].fillna(UNPLANNED)],
            "allowed": table["allowed"].map(names),
            "area_ha": table["area_m2"] / 1e4,
        }
    )


def planned_colours(study: Study) -> dict[str, str]:
    """A colour for each planned class. A choice of several takes a tone of the first one's."""
    colours = dict(study.class_scheme.colours | study.colours)
    names = plan_matrix(study).index.drop(UNPLANNED, errors="ignore")
    for name in names.difference(list(colours), sort=False):
        colours[name] = _free(tones(colours.get(name.split(plan.EITHER)[0], MUTED)), colours)
    return {name: colours[name] for name in names} | {UNPLANNED: NO_VALUE}


def plan_classes(study: Study) -> Classes:
    """The map of the planned classes."""
    colours = planned_colours(study)
    return planned_classes(study), colours, {name: planned_title(study, name) for name in colours}


def directions(study: Study) -> Classes:
    """The map of the departures. Each direction has a tone of the class that was found."""
    table = standing(study)
    keys = pd.Series(np.where(plan.planned(study).isna(), UNPLANNED, "none"), dtype="str")
    keys[table.index] = "other"
    areas = departures(study).groupby(["planned", "found"])["area_m2"].sum()  # A decision moves no colour.
    colours: dict[str, str] = {}
    labels: dict[str, Text] = {}
    for planned, found in areas.nlargest(MOST_DIRECTIONS).index:
        key, colour = f"{planned} → {found}", study.colours[found]
        keys[table.index[(table["planned"] == planned) & (table["found"] == found)]] = key
        colours[key] = _free([colour, *tones(colour)], colours)
        before, after = planned_name(study, planned, short=True), _name(study, found, short=True)
        labels[key] = Message("{planned} → {found}", planned=before, found=after)
    colours |= {"other": MUTED, "none": NO_VALUE, UNPLANNED: "#f7f7f5"}
    labels |= {"other": Message("other departures"), "none": Message("no clear departure")}
    return keys, colours, labels | {UNPLANNED: planned_name(study, UNPLANNED)}


def _free(candidates: list[str], taken: dict[str, str]) -> str:
    return next((colour for colour in candidates if stands_apart(colour, taken.values())), candidates[-1])
