"""Export a study's results: one figure, table or layer, a run's folder, a zip, a comparison or a sweep."""

import io
import json
import logging
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from urbanzones.analysis.compare import Comparison
from urbanzones.errors import InputError, MissingInputError
from urbanzones.export import catalogue
from urbanzones.export.catalogue import FIGURE_FORMATS, FIGURES, LAYER_FORMATS, TABLE_FORMATS, TABLES
from urbanzones.export.figures import MissingFontError
from urbanzones.export.figures.rendering import render, render_figure
from urbanzones.export.layers import layer_to_bytes
from urbanzones.export.report import report_html
from urbanzones.export.tables.spreadsheets import table_to_bytes
from urbanzones.io.atomic import filling
from urbanzones.io.study_file import is_study_file
from urbanzones.messages import Message, Setting, Text
from urbanzones.progress import step
from urbanzones.study import Study
from urbanzones.views import comparisons, heat_maps
from urbanzones.views.choices import USUAL, Choices

Files = Iterable[tuple[str, bytes]]
"""Pairs of a relative path and the file's contents."""


def figure_bytes(study: Study, name: str, format: str = "png", choices: Choices = USUAL) -> bytes:
    """Draw one figure.

    Parameters
    ----------
    study : Study
    name : str
        A key of `urbanzones.export.catalogue.FIGURES`, such as "map-function".
    format : {"png", "svg", "pdf"}
    choices : Choices
        The topic, function, day and hour to show.

    Returns
    -------
    bytes
        The file's contents.
    """
    return render_figure(study, name, [format], choices)[format]


def table_bytes(study: Study, name: str, format: str = "csv", choices: Choices = USUAL) -> bytes:
    """Write one table.

    Parameters
    ----------
    study : Study
    name : str
        A key of `urbanzones.export.catalogue.TABLES`, such as "indicators".
    format : {"csv", "xlsx", "tex"}
    choices : Choices
        How to rank the topics' categories, and how to group and scale the activity curves.

    Returns
    -------
    bytes
        The file's contents.
    """
    return table_to_bytes(_table(study, name, choices), format)


def layer_bytes(study: Study, format: str = "gpkg") -> bytes:
    """The zones with their results, as "gpkg", "geojson" or "parquet"."""
    return layer_to_bytes(study.result, format, study.colours)


def json_bytes(content: object) -> bytes:
    """Strict JSON, in which NaN and infinity are null."""
    loose = json.dumps(content, default=np.generic.item)
    strict = json.loads(loose, parse_constant=lambda constant: None)
    return json.dumps(strict, indent=2, ensure_ascii=False).encode() + b"\n"


def report_bytes(study: Study, choices: Choices = USUAL) -> bytes:
    """The self-contained HTML report."""
    return dict(_figures_and_report(study, False, choices))["report.html"]


def zip_bytes(study: Study, choices: Choices = USUAL) -> bytes:
    """Everything that `write_results` can write, in one zip."""
    return zipped(_result_files(study, False, True, choices))


def write_results(
    study: Study, folder: str | Path, *, tables_only: bool = False, everything: bool = False
) -> None:
    """Write zones.csv, zones.gpkg, metrics.json, tables/, figures/ and report.html.

    A figure whose text no font can draw is left out, with a warning in the log and in the report.

    Parameters
    ----------
    study : Study
    folder : str or Path
        An earlier run's report, figures and tables in it are removed. Inputs and study files are kept.
    tables_only : bool
        Leave out the figures and the report.
    everything : bool
        Add the other formats, the study file, and the figures and tables that need more models.
    """
    folder = Path(folder).expanduser()
    outdated = set(_earlier_results(folder)) - study.input_files

    def safe_name(name: str) -> str:
        outdated.discard(target := (folder / name).resolve())
        if is_study_file(name):
            names = chain([name], (f"{target.stem}-{number}{target.suffix}" for number in count(2)))
            return next(free for free in names if not (folder / free).exists())
        if target in study.input_files:
            raise InputError(
                "{file} is an input, and a result has that name. Choose another {out}.",
                file=str(folder / name),
                out=Setting("out"),
            )
        return name

    files = _result_files(study, tables_only, everything, USUAL)
    write_files(((safe_name(name), content) for name, content in files), folder)
    for file in outdated:
        with suppress(OSError):
            file.unlink()


def comparison_files(comparison: Comparison) -> Files:
    """The scores and the agreement between methods, as tables and figures in every format."""
    yield from _table_files("comparison", comparison.table)
    yield from _table_files("agreement", comparison.agreement.rename_axis("method").reset_index())
    note = comparison.description
    if len(scores := comparisons.comparison_scores(comparison.table)):
        yield from _chart_files("comparison", "charts:comparison", scores, Message("Methods compared"), note)
    if len(comparison.agreement):
        title = Message("Agreement between the methods' clusters")
        heat = heat_maps.agreement(comparison.agreement)
        yield from _chart_files("agreement", "charts:heat_map", heat, title, note)


def sweep_files(table: pd.DataFrame) -> Files:
    """A sweep's table and curves, in every format."""
    yield from _table_files("sweep", table)
    if len(curves := comparisons.sweep_curves(table)):
        cities = tuple(table["city"].unique()[:8])
        note = Message("{cities}. Lines are means over seeds, and bands their range.", cities=cities)
        yield from _chart_files("sweep", "charts:sweep", curves, Message("Parameter sweep"), note)


def zipped(files: Files) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return file.getvalue()


def write_files(files: Files, folder: Path) -> None:
    """Write all the files into the folder. If one fails, none is written."""
    with filling(folder) as draft:
        for name, content in files:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)


def _result_files(study: Study, tables_only: bool, everything: bool, choices: Choices) -> Files:
    for format in LAYER_FORMATS if everything else ["gpkg"]:
        yield f"zones.{format}", layer_bytes(study, format)
    yield "metrics.json", json_bytes(study.metrics)
    formats = TABLE_FORMATS if everything else ["csv"]
    for name in _tracked(TABLES if everything else catalogue.usual_tables(study), Message("Writing tables")):
        stem = name if name == "zones" else f"tables/{name}"
        with suppress(MissingInputError):
            yield from _table_files(stem, _table(study, name, choices), formats)
    if not tables_only:
        yield from _figures_and_report(study, everything, choices)
    if everything:
        with TemporaryDirectory() as folder:
            path = study.save(Path(folder) / "study")
            yield path.name, path.read_bytes()


def _figures_and_report(study: Study, everything: bool, choices: Choices) -> Files:
    pictures, no_font = {}, {}
    for name in _tracked(
        FIGURES if everything else catalogue.usual_figures(study), Message("Drawing figures")
    ):
        try:
            drawn = render_figure(study, name, FIGURE_FORMATS if everything else ["png"], choices)
        except MissingFontError as error:
            no_font[name] = error
        except MissingInputError:
            pass
        else:
            pictures[name] = drawn["png"]
            yield from ((f"figures/{name}.{format}", content) for format, content in drawn.items())
    yield "report.html", report_html(study, pictures, _warn_left_out(no_font) if no_font else "").encode()


def _chart_files(stem: str, draw: str, data: Any, title: Text, note: Text) -> Files:
    try:
        drawn = render(draw, data, title, note, FIGURE_FORMATS)
        yield from ((f"{stem}.{format}", content) for format, content in drawn.items())
    except MissingFontError as error:
        _warn_left_out({stem: error})


def _warn_left_out(errors: Mapping[str, MissingFontError]) -> Message:
    """Log which figures could not be drawn, and why the first could not. The tables are written anyway."""
    names, reason = tuple(errors), next(iter(errors.values())).message
    warning = Message("Figures left out: {names}. {reason}", severity="warning", names=names, reason=reason)
    logging.getLogger(__name__).warning(warning)
    return warning


def _tracked(names: Collection[str], title: Message) -> Iterator[str]:
    """Yield the names, and advance a progress step after each."""
    with step(title, len(names)) as running:
        for name in names:
            yield name
            running.advance()


def _table(study: Study, name: str, choices: Choices) -> pd.DataFrame:
    """One of `TABLES`, without the columns that only serve drawing."""
    table = pd.DataFrame(TABLES[name].data(study, choices))
    if name in ("confusion", "transitions", "cooccurrence"):  # A user's class may be called "colour".
        return table
    return table.drop(columns=["geometry", "colour", "legend"], errors="ignore")


def _table_files(stem: str, table: pd.DataFrame, formats: Iterable[str] = TABLE_FORMATS) -> Files:
    return [(f"{stem}.{format}", table_to_bytes(table, format)) for format in formats]


def _earlier_results(folder: Path) -> Iterator[Path]:
    if (folder / "metrics.json").exists():
        figures = (f"figures/{name}.{format}" for name in FIGURES for format in FIGURE_FORMATS)
        tables = (f"tables/{name}.{format}" for name in TABLES for format in TABLE_FORMATS)
        yield from (folder.resolve() / name for name in ("report.html", *figures, *tables))
