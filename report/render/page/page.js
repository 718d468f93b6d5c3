// Hover, zoom and copy. The page is complete without this script.
"use strict";

const SIDE = 100000; // of a chart's drawing, as CHART_SIDE in chart.h
const SIZE_NAMES = ["B", "KiB", "MiB", "GiB", "TiB"];
const TIME_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY = 86400;

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{left: number, right: number, top: number, bottom: number}} View */

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {HTMLElement[]} */ (Array.from(parent.querySelectorAll(selector)));
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {string} className
 */
function append(parent, tag, className, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

/** @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/** @param {number} bytes */
function sizePower(bytes) {
  return Math.min(Math.max(Math.floor(Math.log2(Math.abs(bytes) / 2) / 10), 0), 4);
}

/**
 * With as many decimals as tell it from a value one step away.
 * @param {number} value
 * @param {number} step
 */
function decimal(value, step) {
  const digits = Math.min(Math.max(0, Math.ceil(-Math.log10(step) - 1e-9)), 9);
  return value.toLocaleString("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/**
 * @param {number} seconds
 * @param {number} step
 */
function duration(seconds, step) {
  if (step < 0.1 && seconds < 1) return `${decimal(1e3 * seconds, 1e3 * step)} ms`;
  const total = step < 1 ? seconds : Math.round(seconds);
  const parts = [];
  if (total >= 3600) parts.push(`${Math.floor(total / 3600)} h`);
  if (total % 3600 >= 60) parts.push(`${Math.floor((total % 3600) / 60)} min`);
  if (total % 60 || !parts.length) parts.push(`${decimal(total % 60, step)} s`);
  return parts.join(" ");
}

/**
 * @param {string} kind
 * @param {number} value
 * @param {number} step
 * @param {number} largest settles the unit of size
 */
function label(kind, value, step, largest = value) {
  if (kind === "seconds") return duration(value, step);
  if (kind === "percent") return `${decimal(value, step)}%`;
  if (kind === "count") return decimal(value, Math.max(step, Math.abs(value) < 10 ? 0 : 1));
  const power = sizePower(largest);
  const unit = 1024 ** power;
  return `${decimal(value / unit, Math.max(step, 1) / unit)} ${SIZE_NAMES[power]}`;
}

/**
 * Round values from low to high, as axis.c chooses them.
 * @param {string} kind
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticks(kind, low, high, count) {
  const least = (high - low) / count;
  const unit = kind === "bytes" ? 1024 ** sizePower(high) : 1;
  let step = unit * roundStep(least / unit);
  if (kind === "seconds" && least > 10)
    step = TIME_STEPS.find((s) => s >= least) ?? DAY * Math.max(1, roundStep(least / DAY));
  if (kind === "bytes" || kind === "count") step = Math.max(step, 1);
  const first = Math.ceil(low / step);
  const length = Math.min(Math.floor(high / step) - first + 1, 12);
  return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
}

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

class Chart {
  /** @param {HTMLElement} figure */
  constructor(figure) {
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
    /** @type {View} */
    this.view = { left: 0, right: SIDE, top: 0, bottom: SIDE };
    /** @type {number | null} */
    this.dragStart = null;
    this.cursor = append(this.plot, "i", "cursor");
    this.selection = append(this.plot, "i", "selection");
    this.tip = append(this.plot, "i", "tip");
    this.reset = append(this.plot, "button", "reset", "Show all");
    this.reset.hidden = true;
    this.leave();
    figure.classList.add("live");
    if (figure.classList.contains("large"))
      append(all(figure, "figcaption")[0], "span", "hint", "Hover for values, drag to zoom");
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
    this.plot.addEventListener("dblclick", () => this.showAll());
    this.reset.addEventListener("click", () => this.showAll());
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
    return [this.moment(x), ...rows, ...marks.map((mark) => mark.dataset.text)].join("\n");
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
    const [left, right] = [Math.min(start, x), Math.max(start, x)];
    const ys = this.lines[0].filter((p) => p.x >= left && p.x <= right).map((p) => p.y);
    if (ys.length < 2) return;
    const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
    const margin = Math.max(0.08 * (bottom - top), SIDE / 1000);
    this.leave();
    const floor = this.layers.length ? SIDE : bottom + margin;
    this.show({ left, right, top: top - margin, bottom: floor });
    this.drawTicks();
    this.reset.hidden = false;
  }

  showAll() {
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

/**
 * A click widens a box to the whole graph; one on the top box shows all.
 * @param {HTMLElement} graph
 */
function enableFlame(graph) {
  graph.classList.add("live");
  graph.addEventListener("click", (event) => {
    if (!(event.target instanceof HTMLElement) || event.target.tagName !== "B") return;
    for (const box of all(graph, ".opened")) box.classList.remove("opened");
    for (let box = event.target.parentElement; box && box !== graph; box = box.parentElement)
      if (!box.classList.contains("callees")) box.classList.add("opened");
  });
}

/**
 * The clipboard API is not there on a dashboard without TLS.
 * @param {HTMLElement} block
 */
function enableCopy(block) {
  const button = append(block, "button", "", "Copy");
  button.addEventListener("click", () => {
    getSelection()?.selectAllChildren(all(block, "pre")[0]);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
}

for (const figure of all(document, ".chart")) new Chart(figure);
all(document, ".flame").forEach(enableFlame);
all(document, ".copy").forEach(enableCopy);
