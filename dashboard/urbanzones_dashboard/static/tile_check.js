// Sends the server the basemap's URLs if a tile in view has failed to load. Bokeh has no event for that.

const EVERY_MS = 500
const PATIENCE_MS = 10_000 // A blocked server often gives no answer at all.

export default ({ plot, status }) => {
  const deadline = Date.now() + PATIENCE_MS
  const inView = ({ tile_source: source }) => {
    const extent = [plot.x_range.start, plot.y_range.start, plot.x_range.end, plot.y_range.end]
    const level = source.get_level_by_extent(extent, plot.inner_height, plot.inner_width)
    return source.get_tiles_by_extent(extent, level).map(([x, y, z]) => source.tiles.get(source.tile_xyz_to_key(x, y, z)))
  }
  const check = () => {
    const layers = plot.renderers.filter((layer) => layer.tile_source && layer.visible)
    const missing = layers.flatMap(inView).filter((tile) => tile && !tile.loaded)
    const waiting = missing.some((tile) => !tile.finished)
    if (!waiting || Date.now() > deadline) status.tags = missing.length ? [...status.data.url] : []
    if (waiting) plot.tile_timer = setTimeout(check, EVERY_MS)
  }
  clearTimeout(plot.tile_timer)
  plot.tile_timer = setTimeout(check, EVERY_MS)
}
