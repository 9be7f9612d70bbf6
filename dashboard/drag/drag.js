// A chart with handles that move up and down. __init__.py says what its data hold.
// The server never moves a handle that the visitor has moved: it mounts a new chart. So `held` is never out of date.

const KEY_STEPS = { ArrowUp: 0.01, ArrowRight: 0.01, ArrowDown: -0.01, ArrowLeft: -0.01, PageUp: 0.1, PageDown: -0.1 }
const KEY_PAUSE = 350 // milliseconds. A run of key presses is one change, which one Undo takes back
const MARGIN = 0.04 // around the plot, so that a handle at its edge stays clear of the labels
const DASHES = { solid: "", dot: "2 4", dash: "8 6" }
const charts = new WeakMap()

export default function ({ parentElement, data, setStateValue }) {
  if (!charts.has(parentElement)) charts.set(parentElement, new Chart(parentElement))
  const chart = charts.get(parentElement)
  chart.show(data, heights => setStateValue("heights", heights))
  return () => clearTimeout(chart.timer)
}

class Chart {
  held = null // the heights as the visitor has set them
  sent = null

  constructor(root) {
    this.part = name => root.querySelector(`.${name}`)
  }

  get heights() {
    return this.held ?? this.data.handles.y
  }

  show(data, send) {
    Object.assign(this, { data, send })
    for (const name of ["title", "note", "x_title", "y_title"]) this.part(name).textContent = data[name]
    this.part("chart").style.height = `${data.height}px`
    this.part("handles").ariaLabel = data.title
    this.part("ticks").replaceChildren(
      ...data.x_ticks.map(x => tick("across", x, "left", this.left(x))),
      ...[0, 0.25, 0.5, 0.75, 1].map(y => tick("up", y, "top", this.top(y))),
    )
    // Handles are kept where they can be, or a drag and the keyboard's focus would end with each answer of the server.
    if (this.part("handles").children.length !== data.handles.x.length) {
      this.held = this.sent = null
      this.part("handles").replaceChildren(...data.handles.x.map((_, index) => this.newHandle(index)))
    }
    this.draw()
  }

  left(x) {
    return 100 * (MARGIN + (1 - 2 * MARGIN) * x)
  }

  top(y) {
    const { low, high } = this.data.handles
    return this.left((high - y) / (high - low))
  }

  draw() {
    const { x, y, names, colours, low, high } = this.data.handles
    const moves = this.heights.map((height, index) => height - y[index])
    this.part("lines").replaceChildren(...this.data.lines.flatMap(line => this.paths(line, moves)))
    this.heights.forEach((height, index) => {
      const handle = this.part("handles").children[index]
      handle.style.cssText = `left: ${this.left(x[index])}%; top: ${this.top(height)}%; --colour: ${colours[index]}`
      Object.assign(handle, { ariaLabel: names[index], ariaValueMin: low, ariaValueMax: high })
      handle.ariaValueNow = height.toFixed(2)
    })
  }

  paths(line, moves) {
    const lift = shares => shares?.reduce((sum, share, index) => sum + share * moves[index], 0) ?? 0
    const ys = line.y.map((y, at) => y + lift(line.follows?.[at]))
    const points = ys.map((y, at) => `${this.left(line.x[at])} ${this.top(y)}`)
    const { color, width, dash } = line.line
    const whole = path(`M${points.join("L")}`, color, width, DASHES[dash], line.fillcolor)
    if (!line.falling) return [whole]
    const falls = ys.flatMap((y, at) => (y < ys[at - 1] - 1e-12 ? `M${points[at - 1]}L${points[at]}` : []))
    return [whole, path(falls.join(""), line.falling, width + 2, "")]
  }

  newHandle(index) {
    const handle = document.createElement("div")
    Object.assign(handle, { role: "slider", tabIndex: 0, ariaOrientation: "vertical" })
    handle.onpointerdown = down => {
      if (down.button) return
      const start = this.heights
      const pixelsAUnit = (this.part("plot").clientHeight * (this.top(0) - this.top(1))) / 100
      clearTimeout(this.timer)
      handle.setPointerCapture(down.pointerId)
      handle.onpointermove = now => this.move(start, index, start[index] + (down.clientY - now.clientY) / pixelsAUnit)
    }
    handle.onlostpointercapture = () => {
      handle.onpointermove = null
      this.commit()
    }
    handle.onkeydown = event => {
      const { low, high } = this.data.handles
      const wanted = { Home: low, End: high }[event.key] ?? this.heights[index] + KEY_STEPS[event.key]
      if (Number.isNaN(wanted) || event.altKey || event.ctrlKey || event.metaKey) return
      event.preventDefault()
      this.move(this.heights, index, wanted)
      clearTimeout(this.timer)
      this.timer = setTimeout(() => this.commit(), KEY_PAUSE)
    }
    return handle
  }

  // Where the heights must rise, a handle pushes along those that are in its way.
  move(start, index, wanted) {
    const { low, high, rising } = this.data.handles
    const to = Math.min(Math.max(Math.round(100 * wanted) / 100, low), high)
    const pushed = (height, other) => (other < index ? Math.min(height, to) : Math.max(height, to))
    const moved = start.map((height, other) => (other === index ? to : rising ? pushed(height, other) : height))
    // A click with an unsteady hand changes nothing.
    this.held = Math.abs(to - start[index]) < 0.005 ? start : moved
    this.draw()
  }

  commit() {
    if (String(this.heights) === String(this.sent ?? this.data.handles.y)) this.held = this.sent
    else this.send((this.sent = this.held))
  }
}

function tick(kind, value, side, percent) {
  const element = Object.assign(document.createElement("div"), { className: kind })
  element.dataset.label = Number(value.toFixed(2))
  element.style[side] = `${percent}%`
  return element
}

function path(d, stroke, width, dashes, fill = "none") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", "path")
  const attributes = { d, stroke, fill, "stroke-width": width, "stroke-dasharray": dashes }
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
  return element
}
