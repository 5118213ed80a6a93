// Keeps a map's pixels square and its scale bar true, and tells the server where the map has come to rest.

const EARTH_RADIUS = 6378137
const LEGEND_WIDTH = 210 // The most that markup.css allows, with the margin.
const LEGEND_FRAME = 100 // The height of a legend's margin, title and note, with a line to spare.
const LINE_HEIGHT = 16
const TOOLBAR_WIDTH = 42
const TOOLBAR_HEIGHT = 180
const REST_MS = 100 // The map is at rest after this long without a move. Chosen by trial.

export default ({ plot, camera, scale_bar, legend }, cause, _data, { index }) => {
  const { x_range: x, y_range: y, properties } = plot
  // The state of the camera is kept on the x range, which linked maps share.
  if (cause.event_name === "rangesupdate") return clearTimeout(x.view?.timer)
  if (properties.inner_width.is_unset || properties.inner_height.is_unset) return
  const { inner_width: width, inner_height: height } = plot
  const { home, target } = camera.data
  if (width < 2 || height < 2 || !home.length) return

  const look = (centre_x, centre_y, scale) => {
    x.setv({ start: centre_x - (scale * width) / 2, end: centre_x + (scale * width) / 2 })
    y.setv({ start: centre_y - (scale * height) / 2, end: centre_y + (scale * height) / 2 })
  }
  const height_of_legend = LEGEND_FRAME + LINE_HEIGHT * (legend?.data.lines[0] ?? 0)
  // Centre a box between the legend and the toolbar or below both, wherever it is larger.
  const fit = (box) => {
    const [west, south, east, north] = box
    const scaleFor = ([left, top, right]) =>
      1.05 * Math.max((east - west) / Math.max(width - left - right, 1), (north - south) / Math.max(height - top, 1))
    const [between, below] = [[LEGEND_WIDTH, 0, TOOLBAR_WIDTH], [0, Math.max(height_of_legend, TOOLBAR_HEIGHT), 0]]
    const [left, top, right] = !legend ? [0, 0, 0] : scaleFor(between) < scaleFor(below) ? between : below
    const scale = scaleFor([left, top, right])
    look((west + east - (left - right) * scale) / 2, (south + north + top * scale) / 2, scale)
    x.view = { ...x.view, box, home, width, start: x.start, room_for_legend: top || Infinity }
  }
  const outgrown = cause === legend && height_of_legend > x.view?.room_for_legend + LINE_HEIGHT

  // After a switch of language, the map starts where the page before has left it.
  const before = !x.view && plot.name === "map" && sessionStorage.getItem("view of map")
  if (before) {
    sessionStorage.removeItem("view of map")
    look(...JSON.parse(before))
    x.view = { width }
  } else if (cause.event_name === "reset") fit(home)
  else if (cause === camera || !x.view) fit(target)
  else if ((cause === plot || outgrown) && x.view.start === x.start) fit(x.view.box)
  else if (cause === plot) {
    const scale = (x.end - x.start) / x.view.width
    x.view.width = width
    look((x.start + x.end) / 2, (y.start + y.end) / 2, scale)
  }

  // A Web Mercator metre is cos(latitude) = 1 / cosh(y / R) metres on the ground.
  scale_bar.visible = true
  scale_bar.range.end = (x.end - x.start) / Math.cosh((y.start + y.end) / 2 / EARTH_RADIUS)
  // Bokeh reports only the moves that its own tools make, and HoloViews' RangeXY stream needs them all.
  clearTimeout(x.view.timer)
  x.view.timer = setTimeout(() => index.find_one(plot)?.trigger_ranges_update_event(), REST_MS)
}
