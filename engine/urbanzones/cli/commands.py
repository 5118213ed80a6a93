"""The subcommands. Their imports are local, so that each loads only what it uses."""

import gc
import json
from argparse import Namespace
from typing import TYPE_CHECKING

from urbanzones.cli.parser import study_values, swept_values

if TYPE_CHECKING:
    from urbanzones.study import Study


def _study(options: Namespace) -> "Study":
    """The study, with its inputs read, so that a bad one is refused before any long step."""
    from urbanzones.study import Study

    study = Study(**study_values(options))
    _ = study.whole_city, study.identified
    return study


def serve(options: Namespace) -> None:
    gc.disable()  # Modules live for good, so looking through them for garbage only delays the first map.
    from urbanzones.cli.terminal import progress_bars
    from urbanzones_dashboard.app import server

    gc.freeze()
    gc.enable()
    with progress_bars():
        study = _study(options)
    server.serve(study, port=options.port, browser=not options.no_browser, share=options.share)


def run(options: Namespace) -> None:
    from urbanzones.cli.terminal import progress_bars, say, show_table
    from urbanzones.export.bundle import write_results

    with progress_bars():
        study = _study(options)
        write_results(study, options.out, tables_only=options.tables_only, everything=options.everything)
    say([f"{study.city.name}: {len(study.city.pois):,} POIs in {study.n_zones:,} zones, by {study.method}"])
    show_table(study.result["function"].value_counts().rename("zones").reset_index())
    if evaluation := study.evaluation:
        overall = evaluation.scores.overall["value"]
        say([f"Kappa {overall['kappa']:.2f}, accuracy {overall['accuracy']:.2f}. {evaluation.description}"])
    say([*study.notes, f"Wrote {options.out}"])


def compare(options: Namespace) -> None:
    from urbanzones.analysis.compare import compare
    from urbanzones.cli.terminal import progress_bars, say, show_table
    from urbanzones.export.bundle import write_comparison

    with progress_bars():
        comparison = compare(_study(options), options.methods and tuple(options.methods))
        write_comparison(comparison, options.out)
    table = comparison.table
    show_table(table.drop(columns=["kappa_low", "kappa_high", "note"]).dropna(axis=1, how="all"))
    failures = table[table["note"] != ""].drop_duplicates(["method", "note"])
    say([*(failures["method"] + ": " + failures["note"]), comparison.description, f"Wrote {options.out}"])


def sweep(options: Namespace) -> None:
    from urbanzones.analysis.sweep import sweep
    from urbanzones.cli.terminal import progress_bars, say, show_table
    from urbanzones.export.bundle import write_sweep

    with progress_bars():
        table = sweep(
            options.sources or [None],
            swept_values(options),
            seeds=options.seeds,
            settings=study_values(options),
            folder=options.out / "tasks",
            scheduler=options.scheduler or "auto",
        )
        write_sweep(table, options.out)
    failed = table["note"] != ""
    means = table[~failed].groupby(["city", "parameter", "method", "value"], sort=False)
    curves = means[["kappa", "silhouette"]].mean().dropna(axis=1, how="all").reset_index()
    show_table(curves.assign(value=curves["value"].map("{:g}".format)))
    say([*(table["city"] + ": " + table["note"])[failed].unique(), f"Wrote {options.out}"])


def inspect(options: Namespace) -> None:
    from urbanzones.cli.terminal import say
    from urbanzones.io.options import ReadOptions
    from urbanzones.io.pois.reading import inspect

    values = study_values(options)
    roads, columns = values.pop("roads", None), tuple(values.pop("columns", {}).items())
    source = options.file[0] if len(options.file) == 1 else options.file
    found = inspect(source, roads=roads, options=ReadOptions(columns=columns, **values))
    if options.json:
        print(json.dumps(found.to_dict()))
        return
    say(
        [
            f"{found.source}: {found.rows_read:,} rows read, {found.rows_kept:,} kept",
            *(f"  dropped {count:,}: {reason}" for reason, count in found.dropped.items()),
            f"{found.categories:,} categories in {found.groups:,} groups",
            f"Datum {found.datum}, CRS {found.crs}",
            "West, south, east, north: " + ", ".join(f"{edge:.5f}" for edge in found.bounds),
            "Columns (change one with --column ROLE=NAME):",
            *(f"  {role}: {column}" for role, column in found.columns.items()),
            "Why:",
            *(f"  {choice}: {why}" for choice, why in found.reasons.items()),
        ]
    )


def experiments(options: Namespace) -> None:
    from urbanzones.analysis.experiments import run_experiments
    from urbanzones.cli.terminal import progress_bars, say, show_table
    from urbanzones.export.figures.paper_figures import write_experiments

    with progress_bars():
        results = run_experiments(seed=options.seed or 0)
        write_experiments(results, options.out)
    show_table(results.summary)
    say(["The data is simulated.", f"Wrote {options.out}"])
