// The browser's half of shortcuts.py.

const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=range], [type=color])"

function shortcut({ key, ctrlKey, metaKey, shiftKey }) {
  return (ctrlKey || metaKey ? (shiftKey ? "ctrl+shift+" : "ctrl+") : "") + key?.toLowerCase()
}

// The components around an element. The last is the whole dashboard or, in a notebook, one cell's view.
function ancestors(element) {
  const host = element.getRootNode().host
  return host ? [host, ...ancestors(host)] : []
}

// A modal's `open` cannot tell: the server sets it in a message of its own, which may arrive after the user closed it.
function dialogShown({ all_models }) {
  return [...all_models].some((model) => model.type.endsWith("Modal") && Bokeh.index.find_one(model)?.modal?.shown)
}

export function render({ model, el }) {
  const press = (event) => {
    const key = shortcut(event)
    const path = event.composedPath()
    if (!model.keys.includes(key) || event.repeat || event.altKey || event.isComposing || !el.checkVisibility()) return
    // A drop-down list uses plain keys to find an option, but has no undo of its own.
    if (path[0].matches(key.startsWith("ctrl+") ? TEXT_FIELDS : `select, ${TEXT_FIELDS}`)) return
    if (path[0] !== document.body && !path.includes(ancestors(el).at(-1))) return
    if (dialogShown(model.document) && !ancestors(el).some((host) => host.matches(".bk-panel-models-modal-Modal"))) return
    event.preventDefault()
    model.send_msg(key)
  }
  // Capturing runs first, so a dialog is still open when the Escape that closes it arrives here.
  document.addEventListener("keydown", press, { capture: true })
  model.on("remove", () => document.removeEventListener("keydown", press, { capture: true }))
}
