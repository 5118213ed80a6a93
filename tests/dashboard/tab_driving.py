"""Reading the tabs' charts and tables in the browser.

`layer`, `ticks` and `selected` make JavaScript expressions, which `read` evaluates and `wait_for` watches.
"""

import numpy as np

from urbanzones.views.choices import Choices
from urbanzones.views.colourings import colour_zones
from urbanzones_dashboard.map.outlines import outlines

_SAME = """expected => {{
    const values = {0}
    const same = (a, b) => a === b || Math.abs(a - b) <= 1e-6 * Math.abs(b)
    return values?.length === expected.length && expected.every((value, row) => same(values[row], value))
}}"""


def model(name):
    return f"Bokeh.documents[0].get_model_by_name('{name}')"


def _source(chart, glyph):
    return f"{model(chart)}?.renderers.find(renderer => renderer.glyph.type == '{glyph}').data_source"


def layer(chart, glyph, column):
    """A column of a chart's first layer with this kind of glyph."""
    return f"{_source(chart, glyph)}.data.{column}"


def selected(chart):
    return f"{_source(chart, 'Scatter')}.selected.indices"


def ticks(chart, side):
    return f"[...{model(chart)}?.{side}[0].major_label_overrides.values() ?? []].map(text => text.slice(1))"


def read(app, expression):
    return app.page.evaluate(f"Array.from({expression})")


def wait_for(app, expression, expected):
    """Wait until an array in the page holds these values."""
    app.page.wait_for_function(_SAME.format(expression), arg=np.asarray(expected).tolist())
    app.settle()


def wait_until(app, condition):
    app.page.wait_for_function(condition)
    app.settle()


def wait_for_chart(app, chart):
    """Wait until a chart has been laid out and painted, so that its pixels can be found."""
    wait_until(app, f"{model(chart)} && Bokeh.index.find_one({model(chart)})?.has_finished()")


def wait_for_outlines(app, study, rows, name="map"):
    """Wait until a map marks these zones as selected."""
    starts = outlines(study).paths.starts[np.asarray(rows, dtype=int)]
    wait_for(app, f"{model(f'{name}-outlined')}.data.start", starts)


def wait_for_colouring(app, study, colouring, **choices):
    wait_for(
        app, f"{model('map-zones')}.data.colour", colour_zones(study, colouring, Choices(**choices)).colours
    )


def cell(app, chart, row, column):
    """The text and the pixel of a matrix's cell, by the names of its row and column."""
    wait_for_chart(app, chart)
    x = [name.replace("\n", " · ") for name in read(app, ticks(chart, "above"))].index(column)
    y = read(app, ticks(chart, "left")).index(row)
    labels = zip(*(read(app, layer(chart, "Text", name)) for name in ("x", "y", "text")), strict=True)
    return next(text for *place, text in labels if place == [x, y]), app.pixel(x, y, chart)


def table_column(app, title):
    return app.page.locator(f'.tabulator-cell[tabulator-field="{title}"]').filter(visible=True)


def slide(app, label, share):
    """Click the track of a slider at this share of its length."""
    track = (
        app.page.locator(".bk-input-group", has_text=label).filter(visible=True).locator(".noUi-base").last
    )
    box = track.bounding_box()
    app.page.mouse.click(box["x"] + np.clip(share * box["width"], 1, box["width"] - 1), box["y"] + 2)


def drag(app, *points):
    app.page.mouse.move(*points[0])
    app.page.mouse.down()
    for point in points[1:]:
        app.page.mouse.move(*point, steps=4)
    app.page.mouse.up()
