"""Export a study's results: one figure, table or layer, a run's folder, a zip, a comparison or a sweep."""

import io
import json
import logging
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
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
from urbanzones.export.folder import Files, OutputFolder
from urbanzones.export.layers import layer_to_bytes
from urbanzones.export.report import report_html
from urbanzones.export.tables.spreadsheets import table_to_bytes
from urbanzones.io.labels import EXPORTED
from urbanzones.messages import Message, Setting, Text
from urbanzones.progress import step
from urbanzones.study import Study
from urbanzones.views import comparisons, heat_maps
from urbanzones.views.choices import USUAL, Choices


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
    """The zones with their results, as "gpkg", "geojson" or "parquet".

    The first two, which people edit in a GIS, hold a copy of `function`, so that edits can be read as labels.
    """
    zones = study.result
    if format != "parquet":
        zones = zones.assign(**{EXPORTED: zones["function"]})
    return layer_to_bytes(zones, format, study.colours)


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
        An earlier run's results in it are replaced or removed, unless they were edited. If any other file
        has a result's name, nothing is computed or written.
    tables_only : bool
        Leave out the figures and the report.
    everything : bool
        Add the other formats, the study file, and the figures and tables that need more models.
    """
    output = results_folder(study, folder, tables_only=tables_only, everything=everything)
    output.write(_result_files(study, tables_only, everything, USUAL))


def results_folder(study: Study, folder: str | Path, *, tables_only: bool, everything: bool) -> OutputFolder:
    """The folder for `write_results`. It is refused if a file of the user's is in the way."""
    names, all_names = _result_names(study, tables_only, everything), _result_names(study, False, True)
    return OutputFolder(folder, "run", names, all_names, study.input_files)


def comparison_folder(folder: str | Path, inputs: Iterable[Path] = ()) -> OutputFolder:
    """The folder for `comparison_files`."""
    names = _names(["comparison", "agreement"], TABLE_FORMATS + FIGURE_FORMATS)
    return OutputFolder(folder, "compare", names, inputs=inputs)


def sweep_folder(folder: str | Path, inputs: Iterable[Path] = ()) -> OutputFolder:
    """The folder for `sweep_files`."""
    return OutputFolder(folder, "sweep", _names(["sweep"], TABLE_FORMATS + FIGURE_FORMATS), inputs=inputs)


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
        note = Message("{cities}. {caption}", cities=cities, caption=comparisons.sweep_caption(table))
        yield from _chart_files("sweep", "charts:sweep", curves, Message("Parameter sweep"), note)


def zipped(files: Files) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return file.getvalue()


def _names(stems: Iterable[str], formats: Collection[str]) -> list[str]:
    return [f"{stem}.{format}" for stem in stems for format in formats]


def _table_stem(name: str) -> str:
    return name if name == "zones" else f"tables/{name}"


def _result_names(study: Study, tables_only: bool, everything: bool) -> list[str]:
    """The names that `_result_files` may yield. The study file is not among them: it takes a free name."""
    tables = map(_table_stem, TABLES if everything else catalogue.usual_tables(study))
    names = ["metrics.json", *_names(["zones"], LAYER_FORMATS if everything else ["gpkg"])]
    names += _names(tables, TABLE_FORMATS if everything else ["csv"])
    if not tables_only:
        figures = (f"figures/{name}" for name in (FIGURES if everything else catalogue.usual_figures(study)))
        names += ["report.html", *_names(figures, FIGURE_FORMATS if everything else ["png"])]
    return names


def _result_files(study: Study, tables_only: bool, everything: bool, choices: Choices) -> Files:
    for format in LAYER_FORMATS if everything else ["gpkg"]:
        yield f"zones.{format}", layer_bytes(study, format)
    yield "metrics.json", json_bytes(study.metrics)
    formats = TABLE_FORMATS if everything else ["csv"]
    for name in _tracked(TABLES if everything else catalogue.usual_tables(study), Message("Writing tables")):
        with _unless_input_is_lacking(name):
            yield from _table_files(_table_stem(name), _table(study, name, choices), formats)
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
            with _unless_input_is_lacking(name):
                drawn = render_figure(study, name, FIGURE_FORMATS if everything else ["png"], choices)
                pictures[name] = drawn["png"]
                yield from ((f"figures/{name}.{format}", content) for format, content in drawn.items())
        except MissingFontError as error:
            no_font[name] = error
    yield "report.html", report_html(study, pictures, _warn_left_out(no_font) if no_font else "").encode()


@contextmanager
def _unless_input_is_lacking(name: str) -> Iterator[None]:
    """Leave out a table or a figure whose input is missing, or whose later snapshot cannot be compared."""
    try:
        yield
    except MissingInputError:
        pass
    except InputError as error:
        if Setting("later_pois") not in error.message.about:
            raise
        warning = Message("Left out: {name}. {reason}", severity="warning", name=name, reason=error.message)
        logging.getLogger(__name__).warning(warning)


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
    if name == "zones":  # The zones' own columns may have any name.
        return table.drop(columns="geometry")
    if name in ("confusion", "transitions", "cooccurrence"):  # So may a user's class.
        return table
    return table.drop(columns=["geometry", "colour", "legend"], errors="ignore")


def _table_files(stem: str, table: pd.DataFrame, formats: Iterable[str] = TABLE_FORMATS) -> Files:
    return [(f"{stem}.{format}", table_to_bytes(table, format)) for format in formats]
