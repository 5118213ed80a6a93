// For tabs/charts/scatter.py: rotates 3-D points, fits them to the frame, and labels those that have room.

const START = { yaw: 0.6, pitch: 0.35 }
const MOST_LABELS = 150
const pen = Object.assign(document.createElement("canvas").getContext("2d"), { font: "11px sans-serif" })

const extent = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity])

function rotate({ x, y, x0, y0, z0 }, { yaw, pitch }) {
  const spans = [x0, y0, z0].map(extent)
  const centre = spans.map(([low, high]) => (low + high) / 2)
  const project = (point) => {
    const [a, b, c] = point.map((value, axis) => value - centre[axis])
    const depth = a * Math.sin(yaw) + b * Math.cos(yaw)
    return [a * Math.cos(yaw) - b * Math.sin(yaw), c * Math.cos(pitch) + depth * Math.sin(pitch)]
  }
  x0.forEach((_, i) => ([x[i], y[i]] = project([x0[i], y0[i], z0[i]])))

  // A corner of the box is three bits, one for each axis. An edge joins two that differ in one.
  const corner = (bits) => project(spans.map((span, axis) => span[(bits >> axis) & 1]))
  const edges = [...Array(8).keys()].flatMap((bits) =>
    [1, 2, 4].filter((bit) => !(bits & bit)).map((bit) => [...corner(bits), ...corner(bits | bit)]),
  )
  return Object.fromEntries(["x0", "y0", "x1", "y1"].map((name, i) => [name, edges.map((edge) => edge[i])]))
}

function fit(range, values, margin) {
  const [low, high] = extent(values)
  const room = margin * (high - low) || 1
  range.setv({ start: low - room, end: high + room })
}

function placeLabels({ x_range, y_range, inner_width: width, inner_height: height }, { data, selected }) {
  const placed = { x: [], y: [], text: [] }
  const taken = []
  for (const i of selected.indices.length ? selected.indices : data.label.keys()) {
    if (!data.label[i] || taken.length === MOST_LABELS) continue
    const left = (width * (data.x[i] - x_range.start)) / (x_range.end - x_range.start)
    const up = (height * (data.y[i] - y_range.start)) / (y_range.end - y_range.start)
    const half = pen.measureText(data.label[i]).width / 2 + 4
    if (left < half || left > width - half - 30 || up < 0 || up > height - 20) continue
    const gap = selected.indices.length ? 0 : 14
    if (taken.some(([l, u, h]) => Math.abs(l - left) < h + half + gap && Math.abs(u - up) < 14 + gap)) continue
    taken.push([left, up, half])
    placed.x.push(data.x[i])
    placed.y.push(data.y[i])
    placed.text.push(data.label[i])
  }
  return placed
}

export default ({ plot, points, box, labels }, cause) => {
  const { data } = points
  if (!data.x0.length || plot.properties.inner_width.is_unset || plot.properties.inner_height.is_unset) return
  const solid = data.z0.some((z) => z !== 0)
  // New colours for the same points keep the zoom and the rotation.
  const layout = [data.x0.length, data.x0[0], data.y0[0], data.z0[0]].join()
  const fresh = plot.camera?.layout !== layout || cause.event_name === "reset"
  if (fresh) plot.camera = { ...START, layout }
  const view = plot.camera

  const dragged = cause.event_name?.startsWith("pan")
  if (dragged && (!solid || plot.toolbar.gestures.pan.active)) return
  if (cause.event_name === "pan") {
    view.yaw += (cause.sx - view.sx) / 150
    view.pitch += (cause.sy - view.sy) / 150
  }
  if (dragged) Object.assign(view, { sx: cause.sx, sy: cause.sy })
  if (fresh || dragged || cause === points) {
    box.data = solid ? rotate(data, view) : { x0: [], y0: [], x1: [], y1: [] }
    points.change.emit()
  }
  if (fresh) {
    fit(plot.x_range, solid ? [...box.data.x0, ...box.data.x1] : data.x, 0.12)
    fit(plot.y_range, solid ? [...box.data.y0, ...box.data.y1] : data.y, solid ? 0.01 : 0.08)
  }
  labels.data = placeLabels(plot, points)
}
