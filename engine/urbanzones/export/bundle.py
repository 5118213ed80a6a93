"""Whole sets of files: a run's folder, the zip of everything, a comparison and a sweep."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from urbanzones.analysis.compare import Comparison
from urbanzones.errors import InputError, MissingInputError
from urbanzones.export.catalogue import FIGURE_FORMATS, FIGURES, LAYER_FORMATS, TABLE_FORMATS, TABLES, Table
from urbanzones.export.files import (
    figure_bytes,
    figure_files,
    json_bytes,
    layer_bytes,
    render,
    table_bytes,
    table_of,
)
from urbanzones.export.report import report_html
from urbanzones.export.tables.spreadsheets import table_to_bytes
from urbanzones.io.atomic import filling
from urbanzones.io.study_file import is_study_file
from urbanzones.progress import step
from urbanzones.study import Study
from urbanzones.views import comparisons, heat_maps
from urbanzones.views.choices import USUAL, Choices

__all__ = [
    "comparison_files",
    "figure_bytes",
    "layer_bytes",
    "report_bytes",
    "sweep_files",
    "table_bytes",
    "write_comparison",
    "write_results",
    "write_sweep",
    "zip_bytes",
    "zipped",
]

Files = Iterable[tuple[str, bytes]]


def write_results(
    study: Study, folder: str | Path, *, tables_only: bool = False, everything: bool = False
) -> None:
    """Write zones.csv, zones.gpkg, metrics.json, tables/ and, unless `tables_only`, figures/ and the report.

    `everything` adds the other formats, the study file, and the figures and tables that need more models.
    No input and no study file is ever replaced. An earlier run's report, figures and tables go, since they
    would contradict the new zones.
    """
    folder = Path(folder).expanduser()
    outdated = set(_earlier_results(folder)) - study.input_files

    def checked(name: str) -> str:
        outdated.discard(target := (folder / name).resolve())
        if is_study_file(name):
            names = chain([name], (f"{target.stem}-{number}{target.suffix}" for number in count(2)))
            return next(free for free in names if not (folder / free).exists())
        if target in study.input_files:
            raise InputError(
                f"{folder / name} is an input, and a result has that name. Choose another --out."
            )
        return name

    _write(
        ((checked(name), data) for name, data in _result_files(study, tables_only, everything, USUAL)), folder
    )
    for file in outdated:
        with suppress(OSError):
            file.unlink()


def _earlier_results(folder: Path) -> Iterator[Path]:
    if (folder / "metrics.json").exists():
        figures = (f"figures/{name}.{format}" for name in FIGURES for format in FIGURE_FORMATS)
        tables = (f"tables/{name}.{format}" for name in TABLES for format in TABLE_FORMATS)
        yield from (folder.resolve() / name for name in ("report.html", *figures, *tables))


def zip_bytes(study: Study, choices: Choices = USUAL) -> bytes:
    """Everything that `write_results` can write, in one zip."""
    return zipped(_result_files(study, False, True, choices))


def report_bytes(study: Study, choices: Choices = USUAL) -> bytes:
    """The self-contained HTML report."""
    return _report(study, dict(_figures(study, False, choices)))


def write_comparison(comparison: Comparison, folder: str | Path) -> None:
    _write(comparison_files(comparison), folder)


def write_sweep(table: pd.DataFrame, folder: str | Path) -> None:
    _write(sweep_files(table), folder)


def comparison_files(comparison: Comparison) -> Files:
    """The scores and the agreement between methods, as tables and figures in every format."""
    yield from _table_files("comparison", comparison.table, TABLE_FORMATS)
    yield from _table_files(
        "agreement", comparison.agreement.rename_axis("method").reset_index(), TABLE_FORMATS
    )
    note = comparison.description
    if len(scores := comparisons.comparison_scores(comparison.table)):
        yield from _named(
            "comparison", render("charts:comparison", scores, "Methods compared", note, FIGURE_FORMATS)
        )
    if len(comparison.agreement):
        heat, title = heat_maps.agreement(comparison.agreement), "Agreement between the methods' clusters"
        yield from _named("agreement", render("charts:heat_map", heat, title, note, FIGURE_FORMATS))


def sweep_files(table: pd.DataFrame) -> Files:
    """A sweep's table and curves, in every format."""
    yield from _table_files("sweep", table, TABLE_FORMATS)
    if len(curves := comparisons.sweep_curves(table)):
        cities = ", ".join(table["city"].unique()[:8])
        note = f"{cities}. Lines are means over seeds, and bands their range."
        yield from _named("sweep", render("charts:sweep", curves, "Parameter sweep", note, FIGURE_FORMATS))


def zipped(files: Files) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return file.getvalue()


def _write(files: Files, folder: str | Path) -> None:
    with filling(Path(folder).expanduser()) as draft:
        for name, content in files:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)


def _named(stem: str, by_format: Mapping[str, bytes]) -> Files:
    return [(f"{stem}.{format}", content) for format, content in by_format.items()]


def _table_files(stem: str, table: pd.DataFrame, formats: Iterable[str]) -> Files:
    return _named(stem, {format: table_to_bytes(table, format) for format in formats})


def _wanted(study: Study, entries: Mapping[str, Table], everything: bool, title: str) -> Iterator[str]:
    names = [name for name, entry in entries.items() if everything or entry.usual(study)]
    with step(title, len(names)) as writing:
        for name in names:
            yield name
            writing.advance()


def _figures(study: Study, everything: bool, choices: Choices) -> Files:
    for name in _wanted(study, FIGURES, everything, "Drawing figures"):
        with suppress(MissingInputError):
            formats = FIGURE_FORMATS if everything else ["png"]
            yield from _named(f"figures/{name}", figure_files(study, name, formats, choices))


def _report(study: Study, figures: Mapping[str, bytes]) -> bytes:
    pictures = {Path(name).stem: content for name, content in figures.items() if name.endswith(".png")}
    return report_html(study, pictures).encode()


def _result_files(study: Study, tables_only: bool, everything: bool, choices: Choices) -> Files:
    for format in LAYER_FORMATS if everything else ["gpkg"]:
        yield f"zones.{format}", layer_bytes(study, format)
    yield "metrics.json", json_bytes(study.metrics)
    for name in _wanted(study, TABLES, everything, "Writing tables"):
        with suppress(MissingInputError):
            stem, formats = (
                name if name == "zones" else f"tables/{name}",
                TABLE_FORMATS if everything else ["csv"],
            )
            yield from _table_files(stem, table_of(study, name, choices), formats)
    if not tables_only:
        figures = dict(_figures(study, everything, choices))
        yield from figures.items()
        yield "report.html", _report(study, figures)
    if everything:
        with TemporaryDirectory() as folder:
            path = study.save(Path(folder) / "study")
            yield path.name, path.read_bytes()
