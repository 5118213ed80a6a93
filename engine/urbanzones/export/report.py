"""The report: one HTML file that needs nothing else."""

import io
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import jinja2

from urbanzones.export.catalogue import FIGURES
from urbanzones.export.files import credit, figure_bytes
from urbanzones.export.methods_text import methods_paragraph
from urbanzones.study import Study
from urbanzones.views import chart_tables
from urbanzones.views.text import plain

_SECTIONS = {
    "clusters": ("map-cluster", "enrichment", "category-ratio", "k-curves"),
    "confidence and mixed use": ("map-confidence", "map-stability", "map-mix", "map-share"),
    "accuracy": ("map-reference", "map-error", "confusion", "class-scores"),
    "activity": ("activity", "map-activity"),
    "change": ("map-change", "transitions"),
    "topics": ("topic-words", "topic-prevalence", "topic-trace", "map-topic"),
    "embedding": ("category-embedding", "category-embedding-3d", "zone-embedding"),
}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters |= {
    "plain": plain,
    "count": "{:,.0f}".format,
    "percent": "{:.0%}".format,
    "score": lambda value: f"{value:.2f}" if value == value else "–",
}


def report_html(study: Study, pictures: Mapping[str, bytes]) -> str:
    """The report, around these PNGs of `FIGURES`."""
    scored = study.evaluation is not None
    return _TEMPLATES.get_template("report.html").render(
        _context(study, pictures),
        sections={title: [name for name in names if name in pictures] for title, names in _SECTIONS.items()},
        scores=chart_tables.overall_scores(study).to_dict("records") if scored else [],
        classes=chart_tables.class_scores(study).to_dict("records") if scored else [],
        methods=methods_paragraph(study),
        credit=credit(study),
    )


def summary_html(study: Study) -> str:
    """The map and the clusters' cards, as a notebook shows a study."""
    pictures = {"map-function": figure_bytes(study, "map-function")}
    return _TEMPLATES.get_template("summary.html").render(_context(study, pictures))


def _light(png: bytes) -> str:
    """The picture in 256 colours, which is a fraction of its size, as base64."""
    from PIL import Image

    file = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(file, "png")
    return b64encode(file.getvalue()).decode()


def _context(study: Study, pictures: Mapping[str, bytes]) -> dict[str, Any]:
    return {
        "study": study,
        "pictures": {name: (FIGURES[name].title, _light(png)) for name, png in pictures.items()},
        "functions": chart_tables.function_summary(study).to_dict("records"),
        "clusters": chart_tables.cluster_summary(study).fillna({"typical": ""}).to_dict("records"),
    }
