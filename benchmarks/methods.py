"""`python -m benchmarks.methods`: what `urbanzones compare` gives on six real cities, in Markdown."""

from typing import Any

import pandas as pd

from benchmarks.harness import CITIES, SCORED, SHEETS
from benchmarks.scored import sheet_layers
from urbanzones import Study
from urbanzones.analysis.compare import compare

TABLES = (
    ("Classifying: kappa, held out by spatial cross-validation", "classify", "kappa"),
    ("No labels, each zone named by itself: kappa", "name zones", "kappa"),
    ("Clustering: kappa through the clusters' names", "cluster", "kappa"),
    ("Clustering: NMI", "cluster", "nmi"),
    ("Clustering: ARI", "cluster", "ari"),
    ("Classifying: seconds for one fit", "classify", "seconds"),
)


def scored_study(name: str, **values: Any) -> Study:
    """A score sheet, with its truth as the reference."""
    return Study(**sheet_layers(name), reference=SHEETS / name / "truth.csv", **values)


def baltimore() -> Study:
    """The extract's parcels against the six categories of the official zoning."""
    folder = CITIES / "baltimore"
    return Study(
        folder / "baltimore.osm.pbf", reference=folder / "zoning.gpkg", columns={"label": "category_zoning"}
    )


def markdown(table: pd.DataFrame, decimals: int = 2) -> str:
    cells = table.map(lambda value: "" if pd.isna(value) else f"{value:.{decimals}f}").reset_index()
    lines = [list(cells), ["---", *["---:"] * table.shape[1]], *cells.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    scored = [name.title() for name in SCORED]
    tables = {name: compare(scored_study(name.lower())).table for name in scored}
    tables["Baltimore"] = compare(baltimore()).table
    results = pd.concat(tables, names=["city", None]).reset_index("city")
    for title, task, measure in TABLES:
        table = results[results["task"] == task].pivot_table(measure, "method", "city", sort=False)
        table = table.reindex(columns=list(tables))
        table.insert(len(scored), "Mean of five", table[scored].mean(axis=1, skipna=False))
        print(f"### {title}\n\n{markdown(table)}\n")
    zones = results.groupby("city", sort=False)["zones"].max()
    print("Scored zones:", ", ".join(f"{city} {count}" for city, count in zones.items()), end=".\n\n")
    print("Baltimore has classes of its own, so a cluster there is matched to one by name and then by count.")
    for row in results[results["note"] != ""].itertuples():
        print(f"- {row.city}, {row.method}, {row.task}: {row.note}")


if __name__ == "__main__":
    main()
