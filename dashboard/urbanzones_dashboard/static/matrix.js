// For tabs/charts/matrix.py. The plot stays in place while its container scrolls, and the scroll position
// sets its ranges. So the names of the rows and columns stay in view.

const MARGIN = 0.53 // From the middle of an outer cell to the frame, which leaves room for an outline.

// Show the cells that fit in `room` pixels from `scrolled` on, and give the pixels that are left over.
function fit(count, cell, room, scrolled) {
  const span = count - 1 + 2 * MARGIN
  const hidden = Math.max(0, Math.floor(span * cell - room))
  const first = Math.min(scrolled, hidden) / cell - MARGIN
  return [first, first + span - hidden / cell, hidden]
}

export default ({ plot }, cause, data, { index }) => {
  const container = index.find_one(plot)?.parent.el
  if (!container || plot.properties.inner_width.is_unset || plot.properties.inner_height.is_unset) return
  container.onscroll = () => {
    const [columns, width, rows, height] = plot.tags
    const [left, right, wider] = fit(columns, width, plot.inner_width, container.scrollLeft)
    const [top, bottom, higher] = fit(rows, height, plot.inner_height, container.scrollTop)
    plot.x_range.setv({ start: left, end: right })
    plot.y_range.setv({ start: bottom, end: top })
    container.style.setProperty("--hidden-width", `${wider}px`)
    container.style.setProperty("--hidden-height", `${higher}px`)
  }
  container.onscroll()
}
