"""The report: one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2

from urbanzones.analysis.credit import credit
from urbanzones.category_names import listed
from urbanzones.errors import MissingInputError
from urbanzones.export.catalogue import FIGURES
from urbanzones.export.figures import SMALL_PNG, MissingFontError
from urbanzones.export.figures.rendering import render_figure
from urbanzones.language import current_language
from urbanzones.messages import Message, Text, counted, joined, sentences
from urbanzones.study import Study
from urbanzones.views import chart_tables, checked, planning
from urbanzones.views.captions import labelled_note, methods_paragraph, warnings_and_notes
from urbanzones.views.clusters import cluster_cards
from urbanzones.views.comparisons import parameter_label
from urbanzones.views.headers import header
from urbanzones.views.values import value_name

MOST_DISTRICTS, MOST_DEPARTURES = 40, 30
"""Where the report cuts its lists. The exported tables are whole."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals |= {"_": Message, "counted": counted, "sentences": sentences}
_TEMPLATES.filters |= {
    "listed": listed,
    # Jinja would word a constant's header only once, in its first reader's language.
    "header": jinja2.pass_context(lambda context, column: header(column)),
    "joined": joined,
    "count": "{:,.0f}".format,
    "percent": "{:.0%}".format,
    "score": lambda value: f"{value:.2f}" if value == value else "–",
}


def report_html(study: Study, pictures: Mapping[str, bytes], warning: Text = "") -> str:
    """The report, with these PNGs of `FIGURES`. The `warning` says why some are missing."""
    scored = study.evaluation is not None
    warnings, notes = warnings_and_notes(study)
    return _TEMPLATES.get_template("report.html").render(
        _context(study, pictures, warning),
        functions=chart_tables.function_summary(study).to_dict("records"),
        scores=chart_tables.overall_scores(study).to_dict("records") if scored else [],
        classes=chart_tables.class_scores(study).to_dict("records") if scored else [],
        **_balance(study),
        **_plan(study),
        language=current_language(),
        checked=checked,
        methods=methods_paragraph(study),
        credit=credit(study),
        labelled=labelled_note(study),
        parameters=list(_parameters(study)),
        warnings=warnings,
        notes=notes,
    )


def _parameters(study: Study) -> Iterator[tuple[Text, Text]]:
    """Each parameter's label and keyword, and its value in words and, if that differs, as it is typed."""
    for name, value in study.metrics["parameters"].items():
        if isinstance(value, bool):
            value = Message("yes") if value else Message("no")
        elif value in (None, "", [], {}):
            value = Message("not set")
        elif isinstance(value, dict):
            value = joined(f"{label}={target}" for label, target in value.items())
        elif isinstance(value, list | tuple):
            value = Message("your own") if name == "scheme" else joined(_value(name, each) for each in value)
        else:
            value = _value(name, value)
        yield f"{parameter_label(name)} · {name}", value


def _value(parameter: str, value: object) -> str:
    name = str(value_name(parameter, str(value)))
    return str(value) if name.lower() == str(value).lower() else f"{name} · {value}"


def _balance(study: Study) -> dict[str, Any]:
    sheet = planning.balance_sheet(study)
    shown = sheet[sheet["place"] <= MOST_DISTRICTS].fillna({"colour": ""})
    return {
        "balance": [rows.to_dict("records") for _, rows in shown.groupby("place")],
        "balance_is_cut": len(shown) < len(sheet),
        "balance_columns": list(sheet.select_dtypes(float).filter(regex="^(?!assumed)")),
        "balance_note": planning.balance_note(study),
    }


def _plan(study: Study) -> dict[str, Any]:
    try:
        listed = planning.departure_list(study, short=True).loc[planning.standing(study).index]
    except MissingInputError:
        return {}
    return {
        "departures": listed[:MOST_DEPARTURES].to_dict("records"),
        "departures_are_cut": len(listed) > MOST_DEPARTURES,
        "doubts": planning.doubts(study),
        "departure_totals": planning.departure_totals(study),
    }


def summary_html(study: Study) -> str:
    """The map and the clusters' cards, as a notebook shows a study."""
    try:
        picture = render_figure(study, "map-function", [SMALL_PNG])[SMALL_PNG]
        context = _context(study, {"map-function": picture})
    except MissingFontError as error:
        context = _context(study, {}, error.message)
    return _TEMPLATES.get_template("summary.html").render(context)


def _context(study: Study, pictures: Mapping[str, bytes], warning: Text = "") -> dict[str, Any]:
    return {
        "study": study,
        "pictures": {name: (FIGURES[name].title, b64encode(png).decode()) for name, png in pictures.items()},
        "warning": warning,
        "clusters": cluster_cards(study).reset_index().fillna({"typical": ""}).to_dict("records"),
    }
