// The browser's half of markup.py.

// Replace everything under `root` but the focused element and its ancestors, so that typing goes on.
function replaceAround(kept, twin, root) {
  const siblings = (node) => [...node.parentNode.childNodes]
  for (; kept !== root; [kept, twin] = [kept.parentNode, twin.parentNode]) {
    for (const { name, value } of twin.attributes) kept.setAttribute(name, value)
    for (const node of siblings(kept)) if (node !== kept) node.remove()
    const fresh = siblings(twin)
    const index = fresh.indexOf(twin)
    kept.before(...fresh.slice(0, index))
    kept.after(...fresh.slice(index + 1))
  }
}

// The element that holds the whole dashboard or, in a notebook, one cell's view.
function outermost(element) {
  const host = element.getRootNode().host
  return host ? outermost(host) : element
}

export function render({ model, el }) {
  const draw = () => {
    const { content } = Object.assign(document.createElement("template"), { innerHTML: model.html })
    for (const { id, open } of el.querySelectorAll("details")) content.getElementById(id)?.toggleAttribute("open", open)
    const focused = el.getRootNode().activeElement
    const twin = focused && content.getElementById(focused.id)
    if (twin) replaceAround(focused, twin, el)
    else el.replaceChildren(content)
  }
  const send = ({ dataset: { action, item } }, ...values) =>
    model.send_msg({ action, values: item === undefined ? values : [item, ...values] })
  el.addEventListener("click", ({ target }) => {
    const element = target.closest("[data-action]")
    if (element && !element.matches("input")) send(element)
  })
  el.addEventListener("change", ({ target }) => {
    send(target, target.value)
    target.blur()
  })
  // Enter leaves any field of the page. That commits it also in a notebook, and frees the shortcuts.
  // The field keeps the focus until the key is released, because only then does Panel report `enter_pressed`.
  const commit = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.target !== outermost(el)) return
    const [field] = event.composedPath()
    if (!field.matches("input")) return
    const held = new AbortController()
    field.addEventListener("keyup", ({ key }) => key === "Enter" && field.blur(), { signal: held.signal })
    field.addEventListener("blur", () => held.abort(), { signal: held.signal })
  }
  document.addEventListener("keydown", commit, { capture: true })
  model.on("remove", () => document.removeEventListener("keydown", commit, { capture: true }))
  model.on("html", draw)
  draw()
}
