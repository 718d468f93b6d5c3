// Hover, zoom and keys for charts.
"use strict";

const SIDE = 100000; // of a chart's drawing, as CHART_SIDE in chart.h

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{left: number, right: number, top: number, bottom: number}} View */

/**
 * The points of a path, up to where an area closes.
 * @param {Element} path
 * @returns {Point[]}
 */
function pointsOf(path) {
  const line = (path.getAttribute("d") ?? "").split("V")[0];
  return Array.from(line.matchAll(/(-?\d+) (-?\d+)/g), (pair) => ({ x: +pair[1], y: +pair[2] }));
}

/**
 * @param {Point[]} points
 * @param {number} x
 */
function nearest(points, x) {
  return points.reduce((best, p) => (Math.abs(p.x - x) < Math.abs(best.x - x) ? p : best));
}

/** @param {number} share */
function percent(share) {
  return `${100 * share}%`;
}

/**
 * "Cycle 12, swamp", if the page knows the cycle of that moment.
 * @param {number} time
 * @param {number} leeway
 */
function cycleAt(time, leeway) {
  const table = all(document, "[data-cycles]")[0];
  const numbers = (table?.dataset.cycles ?? "").split(" ").map(Number);
  let best = -1;
  let least = leeway;
  for (let i = 0; i + 3 < numbers.length; i += 4) {
    // A cycle's reading is taken at its end, which is where the next one starts.
    const away = Math.abs(time - numbers[i + 1]);
    const within = time > numbers[i] && time <= numbers[i + 1];
    if (away <= least || (within && best < 0)) [best, least] = [i, Math.min(away, least)];
  }
  if (best < 0) return [];
  const level = table?.children[numbers[best + 3]]?.textContent;
  return [`Cycle ${numbers[best + 2]}${level ? `, ${level}` : ""}`];
}

class Chart {
  /**
   * @param {HTMLElement} figure
   * @param {Chart[]} peers those that zoom with it, itself among them
   */
  constructor(figure, peers) {
    this.figure = figure;
    this.peers = peers;
    peers.push(this);
    const data = figure.dataset;
    this.kind = data.kind ?? "bytes";
    this.stepName = data.step ?? "";
    this.clock = Number(data.clock);
    this.frame = (data.frame ?? "").split(" ").map(Number);
    this.plot = all(figure, ".plot")[0];
    this.svg = all(figure, "svg")[0];
    this.ticks = all(figure, ".ticks")[0];
    this.wholeTicks = Array.from(this.ticks.children);
    this.layers = all(figure, "path.layer");
    this.lines = all(figure, "path.layer, path.readings:not(.dots)").map(pointsOf);
    this.earlier = all(figure, "path.earlier:not(.dots)").flatMap(pointsOf);
    /** @type {number[] | null} the times that it is zoomed to */
    this.range = null;
    this.position = SIDE; // of the keyboard's cursor
    /** @type {View} */
    this.view = { left: 0, right: SIDE, top: 0, bottom: SIDE };
    /** @type {number | null} */
    this.dragStart = null;
    this.cursor = append(this.plot, "i", "cursor");
    this.selection = append(this.plot, "i", "selection");
    this.tip = append(this.plot, "i", "tip");
    this.reset = append(this.plot, "button", "reset", "Show all");
    this.reset.hidden = true;
    this.plot.tabIndex = 0;
    this.plot.setAttribute("role", "group");
    this.plot.setAttribute("aria-label", "Chart: arrows read values, + zooms in, Escape shows all");
    this.tip.setAttribute("role", "status");
    this.leave();
    figure.classList.add("live");
    if (figure.classList.contains("large"))
      append(all(figure, "figcaption")[0], "span", "hint", "Hover or ← → for values; drag or + to zoom");
    this.listen();
  }

  listen() {
    this.plot.addEventListener("pointerdown", (event) => {
      if (event.button || event.target === this.reset) return;
      this.dragStart = this.xAt(event);
      this.plot.setPointerCapture(event.pointerId);
      this.hover(this.dragStart);
    });
    this.plot.addEventListener("pointermove", (event) => this.hover(this.xAt(event)));
    this.plot.addEventListener("pointerup", (event) => this.release(this.xAt(event)));
    this.plot.addEventListener("pointercancel", () => this.leave());
    this.plot.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") this.leave();
    });
    this.plot.addEventListener("dblclick", () => this.zoomAll(null));
    this.reset.addEventListener("click", () => this.zoomAll(null));
    this.plot.addEventListener("keydown", (event) => this.press(event));
    this.plot.addEventListener("blur", () => this.leave());
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { left, right } = this.view;
    const shown = this.lines[0].filter((p) => p.x >= left && p.x <= right).map((p) => p.x);
    const xs = [...new Set(shown)];
    const x = nearest(this.lines[0], Math.min(Math.max(this.position, left), right)).x;
    const stride = Math.ceil(xs.length / 100) * (event.key === "ArrowLeft" ? -1 : 1);
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      this.position = xs[Math.min(Math.max(xs.indexOf(x) + stride, 0), xs.length - 1)];
      this.hover(this.position);
    } else if (event.key === "+" || event.key === "=") {
      this.zoomAll([(left + x) / 2, (x + right) / 2].map((end) => this.timeAt(end)));
    } else if (event.key === "Escape" || event.key === "-") {
      this.zoomAll(null);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  xAt(event) {
    const box = this.plot.getBoundingClientRect();
    const share = Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1);
    return this.view.left + share * (this.view.right - this.view.left);
  }

  /** @param {number} x */
  across(x) {
    return (x - this.view.left) / (this.view.right - this.view.left);
  }

  /** @param {number} y */
  down(y) {
    return (y - this.view.top) / (this.view.bottom - this.view.top);
  }

  /**
   * Steps are shown counting from one.
   * @param {number} x
   */
  timeAt(x) {
    return this.frame[0] + (x / SIDE) * (this.frame[1] - this.frame[0]) + (this.stepName ? 1 : 0);
  }

  /** @param {number} y */
  valueAt(y) {
    return this.frame[3] - (y / SIDE) * (this.frame[3] - this.frame[2]);
  }

  /** @param {number} x */
  moment(x) {
    const time = this.timeAt(x);
    if (this.stepName) return `${this.stepName} ${Math.round(time)}`;
    const text = duration(time, (this.timeAt(this.view.right) - this.timeAt(this.view.left)) / 100);
    if (!this.clock) return text;
    return `${text} (${new Date(1e3 * (this.clock + time)).toISOString().slice(11, 19)})`;
  }

  /** @param {number} x */
  describe(x) {
    const step = (this.valueAt(this.view.top) - this.valueAt(this.view.bottom)) / 200;
    const values = this.lines.map((line) => this.valueAt(nearest(line, x).y));
    const rows = this.layers.length
      ? this.layers.map((layer, i) => {
          const own = values[i] - (values[i + 1] ?? 0);
          return `${layer.dataset.name}: ${label(this.kind, own, step, values[0])}`;
        })
      : [label(this.kind, values[0], this.kind === "count" ? Math.max(step, 0.1) : step)];
    const marks = all(this.plot, ".mark").filter(
      (mark) => Math.abs(this.across(Number(mark.dataset.x)) - this.across(x)) < 0.01,
    );
    if (this.earlier.length && x <= this.earlier[this.earlier.length - 1].x)
      rows.push(`before: ${label(this.kind, this.valueAt(nearest(this.earlier, x).y), step)}`);
    const cycle = cycleAt(this.timeAt(x), (this.frame[1] - this.frame[0]) / SIDE);
    const notes = marks.map((mark) => mark.dataset.text);
    return [this.moment(x), ...cycle, ...rows, ...notes].join("\n");
  }

  /** @param {number} pointerX */
  hover(pointerX) {
    const x = nearest(this.lines[0], pointerX).x;
    const share = this.across(x);
    this.cursor.hidden = this.tip.hidden = share < 0 || share > 1;
    this.cursor.style.left = percent(share);
    this.tip.textContent = this.describe(x);
    this.tip.style.left = share < 0.55 ? `calc(${percent(share)} + 8px)` : "";
    this.tip.style.right = share < 0.55 ? "" : `calc(${percent(1 - share)} + 8px)`;
    if (this.dragStart === null) return;
    const ends = [this.dragStart, pointerX];
    this.place(this.selection, Math.min(...ends), Math.max(...ends));
  }

  leave() {
    this.dragStart = null;
    this.cursor.hidden = this.selection.hidden = this.tip.hidden = true;
  }

  /** @param {number} x */
  release(x) {
    const start = this.dragStart;
    this.dragStart = null;
    this.selection.hidden = true;
    if (start === null || Math.abs(this.across(x) - this.across(start)) < 0.015) return;
    this.zoomAll([Math.min(start, x), Math.max(start, x)].map((end) => this.timeAt(end)));
  }

  /** @param {number[] | null} range */
  zoomAll(range) {
    for (const chart of this.peers) chart.zoom(range);
  }

  /** @param {number[] | null} range */
  zoom(range) {
    if (!range) return this.showAll();
    const span = this.frame[1] - this.frame[0];
    const [left, right] = range.map((time) => (SIDE * (time - this.timeAt(0))) / span);
    const points = [...this.lines[0], ...this.earlier];
    const ys = points.filter((p) => p.x >= left && p.x <= right).map((p) => p.y);
    if (ys.length < 2) return;
    this.range = range;
    const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
    const margin = Math.max(0.08 * (bottom - top), SIDE / 1000);
    this.leave();
    const floor = this.layers.length ? SIDE : bottom + margin;
    this.show({ left, right, top: top - margin, bottom: floor });
    this.drawTicks();
    this.reset.hidden = false;
  }

  showAll() {
    this.range = null;
    this.show({ left: 0, right: SIDE, top: 0, bottom: SIDE });
    this.ticks.replaceChildren(...this.wholeTicks);
    this.reset.hidden = true;
  }

  /**
   * @param {HTMLElement} element
   * @param {number} from
   * @param {number} to
   */
  place(element, from, to) {
    const [left, right] = [Math.max(this.across(from), 0), Math.min(this.across(to), 1)];
    element.hidden = right < left;
    element.style.left = percent(left);
    element.style.width = percent(right - left);
  }

  /** @param {View} view */
  show(view) {
    this.view = view;
    const box = [view.left, view.top, view.right - view.left, view.bottom - view.top];
    this.svg.setAttribute("viewBox", box.join(" "));
    for (const note of all(this.plot, "[data-x]"))
      this.place(note, Number(note.dataset.x), Number(note.dataset.end ?? note.dataset.x));
    for (const rule of all(this.plot, "[data-y]")) {
      const share = this.down(Number(rule.dataset.y));
      rule.hidden = share < 0 || share > 1;
      rule.style.top = percent(share);
    }
  }

  drawTicks() {
    this.ticks.replaceChildren();
    const [low, high] = [this.valueAt(this.view.bottom), this.valueAt(this.view.top)];
    const up = ticks(this.kind, low, high, Math.max(this.plot.clientHeight / 50, 3));
    for (const value of up.values) {
      const tick = append(this.ticks, "i", "tick-y");
      tick.style.top = percent((high - value) / (high - low));
      append(tick, "b", "", label(this.kind, value, up.step, high));
    }
    const [from, to] = [this.timeAt(this.view.left), this.timeAt(this.view.right)];
    const timeKind = this.stepName ? "count" : "seconds";
    const along = ticks(timeKind, from, to, Math.max(this.plot.clientWidth / 110, 3));
    for (const time of along.values) {
      const tick = append(this.ticks, "i", "tick-x");
      tick.style.left = percent((time - from) / (to - from));
      append(tick, "b", "", label(timeKind, time, along.step));
    }
  }
}
