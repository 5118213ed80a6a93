"""The bytes of any one figure, table or layer."""

import json
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.export.catalogue import FIGURES, TABLES
from urbanzones.export.layers import layer_to_bytes
from urbanzones.export.tables.spreadsheets import table_to_bytes
from urbanzones.study import Study
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.text import clipped


def render(draw: str, data: Any, title: str, footnote: str, formats: Iterable[str]) -> dict[str, bytes]:
    """Draw a figure once, with a function such as "charts:sweep", and save it in each format."""
    from urbanzones.export.figures.style import new_figure, styled, to_bytes

    with styled():
        figure = new_figure(title, footnote=footnote)
        resolve_name(f"{__package__}.figures.{draw}")(figure, data)
        return {format: to_bytes(figure, format) for format in formats}


def credit(study: Study) -> str:
    """Whose data a figure shows."""
    if study.city.simulated:
        return "Simulated data: not a real place."
    credits = "; ".join(filter(None, [clipped(study.credit, 200), study.city.credit]))
    return f"Data: {credits or 'user-supplied layers'}."


def figure_files(
    study: Study, name: str, formats: Iterable[str], choices: Choices = USUAL
) -> dict[str, bytes]:
    chart, city = FIGURES[name], clipped(study.city.name, 40)
    data = chart.data(study, choices)
    method = f"Made with urbanzones: {study.recipe.title}, K = {study.n_clusters}, seed {study.seed}."
    footnote = f"{credit(study)} {method}"
    if name in ("confusion", "class-scores", "map-error") and study.evaluation:
        footnote = f"{study.evaluation.description} {footnote}"
    subject = chart.title
    if name.startswith("map-"):
        footnote += f" {study.city.crs.name}."
        subject = "Functional zones" if name in ("map-function", "map-shaded") else data[-1].title
    return render(chart.draw, data, f"{city}: {subject}", footnote, formats)


def figure_bytes(study: Study, name: str, format: str = "png", choices: Choices = USUAL) -> bytes:
    """One of `FIGURES`, as "png" (300 dpi), "svg" or "pdf"."""
    return figure_files(study, name, [format], choices)[format]


def table_of(study: Study, name: str, choices: Choices = USUAL) -> pd.DataFrame:
    """One of `TABLES`, without the columns that only serve drawing."""
    table = pd.DataFrame(TABLES[name].data(study, choices))
    if name in ("confusion", "transitions", "cooccurrence"):  # Their columns are the user's own words.
        return table
    return table.drop(columns=["geometry", "colour", "legend"], errors="ignore")


def table_bytes(study: Study, name: str, format: str = "csv", choices: Choices = USUAL) -> bytes:
    """One of `TABLES`, as "csv", "xlsx" or "tex"."""
    return table_to_bytes(table_of(study, name, choices), format)


def layer_bytes(study: Study, format: str = "gpkg") -> bytes:
    """The zones with their results, as "gpkg", "geojson" or "parquet"."""
    return layer_to_bytes(study.result, format, study.colours)


def json_bytes(content: object) -> bytes:
    """Strict JSON, in which NaN and infinity are null."""
    loose = json.dumps(content, default=np.generic.item)
    strict = json.loads(loose, parse_constant=lambda constant: None)
    return json.dumps(strict, indent=2, ensure_ascii=False).encode() + b"\n"
