// Pauses the tooltip until new zones are painted. BokehJS indexes them at once but puts them on the screen
// only when it paints, and its hit test fails in between.

export default async ({ plot, hover }, zones, _data, { index }) => {
  if (zones.get_length() === zones.painted) return
  const count = zones.get_length()
  hover.active = false
  await new Promise(requestAnimationFrame)
  await index.find_one(plot)?.ready
  zones.painted = count
  hover.active = true
}
