// The browser's half of `TabRoles` in app/layout.py. Bokeh's tabs have no ARIA role and ignore the keyboard.

export function render({ model, el }) {
  model.on("after_render", () => {
    const root = el.getRootNode().host.previousElementSibling.shadowRoot
    const describe = () => {
      for (const tab of root.querySelectorAll(".bk-tab")) {
        Object.assign(tab, { role: "tab", ariaSelected: tab.matches(".bk-active") })
        tab.parentElement.role = "tablist"
      }
    }
    const click = ({ target }) => target.matches(".bk-tab.bk-active") && model.send_msg("clicked_again")
    describe()
    new MutationObserver(describe).observe(root, { subtree: true, childList: true, attributeFilter: ["class"] })
    root.addEventListener("click", click, { capture: true })
    root.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.role === "tab" && target.click())
  })
}
