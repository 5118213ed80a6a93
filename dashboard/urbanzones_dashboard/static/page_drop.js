// The browser's half of `PageDrop` in data/dialog.py. FilePond is the library behind Panel's `FileDropper`.

const outermost = (element) => (element.getRootNode().host ? outermost(element.getRootNode().host) : element)

// The files in a dropped file or folder, each named by its path from there.
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return []
  if (entry.isFile) return [new File([await new Promise((...ends) => entry.file(...ends))], entry.fullPath.slice(1))]
  const reader = entry.createReader()
  const entries = []
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) entries.push(...batch)
  return (await Promise.all(entries.map(filesIn))).flat()
}

// Panel keeps uploads by name, so a second "pois.csv" becomes "pois (2).csv".
function keepNamesApart(pond) {
  const names = new Map()
  pond.on("removefile", (error, item) => names.delete(item.id))
  pond.beforeAddFile = ({ id, file }) => {
    const taken = new Set(names.values())
    let name = file.name
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = file.name.replace(/^[^./]*/, (stem) => `${stem} (${copy})`)
    if (name === file.name) names.set(id, name.toLowerCase())
    else pond.addFile(new File([file], name)).catch(() => {})
    return name === file.name
  }
}

export function render({ model, el }) {
  const listening = new AbortController()
  model.on("remove", () => listening.abort())
  // In a notebook, only what happens inside this dashboard counts.
  const listen = (type, action) => {
    const ours = (event) => event.composedPath().includes(outermost(el)) && action(event)
    document.addEventListener(type, ours, { capture: true, signal: listening.signal })
  }
  let pond
  const waiting = []
  const hand = () => waiting.splice(0).forEach((file) => pond.addFile(file).catch(() => {}))
  const take = (event) => {
    const hasFiles = event.dataTransfer.types.includes("Files")
    if (hasFiles) event.preventDefault(), event.stopPropagation()
    return hasFiles
  }

  listen("FilePond:init", (event) => {
    pond = FilePond.find(event.composedPath()[0])
    keepNamesApart(pond)
    pond.maxParallelUploads = 1000 // FilePond shows each upload for about a second, and a geodatabase has dozens.
    const { PROCESSING_COMPLETE } = FilePond.FileStatus
    const report = () => (model.uploading = pond.getFiles().some(({ status }) => status !== PROCESSING_COMPLETE))
    for (const type of ["updatefiles", "processfile"]) pond.on(type, report)
    report()
    hand()
  })
  listen("dragenter", take)
  listen("dragover", take)
  listen("drop", async (event) => {
    if (!take(event)) return
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file")
    const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()))
    waiting.push(...(await Promise.all(found)).flat())
    if (pond?.element.checkVisibility()) hand()
    else model.send_msg("dropped")
  })
}
