"""Gestures on the main map."""

from urbanzones_dashboard.map.outlines import outlines

_DRAG = """const [points, shiftKey] = argument, area = Bokeh.index.find_one(model("map")).canvas.events_el
const mouse = {pointerId: 1, pointerType: "mouse", isPrimary: true, buttons: 1, bubbles: true, shiftKey}
const send = (type, [clientX, clientY]) =>
    area.dispatchEvent(new PointerEvent(type, {...mouse, clientX, clientY}))
send("pointerdown", points[0])
for (const point of points) send("pointermove", point)
send("pointerup", points.at(-1))"""


def click_at(app, study, row):
    """Click a zone, and do not wait for the page to answer."""
    app.page.mouse.click(*app.pixel(*outlines(study).shapes[row].representative_point().coords[0]))


def lasso(app, polygon, *, shift=False):
    """Draw in one go. On a busy machine the mouse may rest for 300 ms, which Bokeh takes as a long press."""
    app.page.locator(".bk-tool-icon-lasso-select").first.click()
    app.evaluate(_DRAG, [[app.pixel(*point) for point in polygon.exterior.coords], shift])
