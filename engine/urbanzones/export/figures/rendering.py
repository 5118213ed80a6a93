"""Draw one figure and save it in several formats."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from urbanzones.export.catalogue import FIGURES
from urbanzones.messages import Message, Text
from urbanzones.study import Study
from urbanzones.views import captions
from urbanzones.views.choices import USUAL, Choices
from urbanzones.views.text import clipped


def render(draw: str, data: Any, title: Text, footnote: Text, formats: Iterable[str]) -> dict[str, bytes]:
    """Draw `data` with a function of this package, such as "charts:sweep". Returns the bytes by format."""
    from urbanzones.export.figures.style import new_figure, styled, to_bytes

    with styled():
        figure = new_figure(title, footnote=footnote)
        resolve_name(f"{__package__}.{draw}")(figure, data)
        return {format: to_bytes(figure, format) for format in formats}


def render_figure(
    study: Study, name: str, formats: Iterable[str], choices: Choices = USUAL
) -> dict[str, bytes]:
    """Draw one of `FIGURES`, with its title and footnote."""
    chart, mapped = FIGURES[name], name.startswith("map-")
    data = chart.data(study, choices)
    subject = data[-1].title if mapped else chart.title
    if name in ("map-function", "map-shaded"):
        subject = Message("Functional zones")
    title = Message("{city}: {subject}", city=clipped(study.display_name, 40), subject=subject)
    scored = name in ("confusion", "class-scores", "map-error")
    footnote = captions.footnote(study, chart.made(study), scored=scored, mapped=mapped)
    return render(chart.draw, data, title, footnote, formats)
