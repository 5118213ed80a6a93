// The browser's half of app/browser_tab.py.

export function render({ model, el }) {
  let switches = 0
  const showAddress = () => {
    if (!model.entry.serial) return
    const url = new URL(location)
    if (model.entry.id) url.searchParams.set("study", model.entry.id)
    else url.searchParams.delete("study")
    if (model.entry.switches > switches && url.href !== location.href) history.pushState(null, "", url)
    else history.replaceState(null, "", url)
    switches = model.entry.switches
  }
  model.on("entry", showAddress)
  showAddress()
  addEventListener("popstate", () => model.send_msg({ id: new URL(location).searchParams.get("study") ?? "" }))
  addEventListener("beforeunload", (event) => model.unsaved && event.preventDefault())

  // A native dialog needs no server, and makes the page behind it inert.
  model.document.on_event("connection_lost", () => {
    el.innerHTML = `<dialog role="alertdialog" closedby="none" aria-labelledby="lost">
      <h2 id="lost">The connection to urbanzones is lost</h2>
      <p>Changes made now would not be saved. If the server has stopped, start it again.
      Then <a href="">reload this page</a> to go on from your last saved change.</p>
    </dialog>`
    const dialog = el.querySelector("dialog")
    dialog.addEventListener("close", () => dialog.showModal())
    dialog.showModal()
  })
}
