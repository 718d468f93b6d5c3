// Brings the page to life, and keeps one that is served up to date.
"use strict";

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

/**
 * Shows only the tiles and rows that hold every word typed.
 * @param {HTMLElement} header
 */
function enableFilter(header) {
  const input = appendSearch(header, "Filter by name, state or function");
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const item of all(document, ".tile, tbody tr")) {
      const text = (item.textContent ?? "").toLowerCase();
      item.hidden = !words.every((word) => text.includes(word));
    }
  });
}

/** @param {HTMLElement} main */
function addContents(main) {
  const headings = all(main, "h2");
  const verdict = main.querySelector(".verdict");
  if (!verdict || headings.length < 3) return;
  const contents = document.createElement("nav");
  contents.className = "contents";
  contents.setAttribute("aria-label", "Sections");
  verdict.after(contents);
  for (const heading of headings) {
    const link = append(contents, "a", "", heading.textContent ?? "");
    link.setAttribute("href", `#${heading.id}`);
  }
}

/** @param {HTMLElement} main */
function enable(main) {
  /** @type {Chart[]} */
  const together = [];
  const charts = all(main, ".chart").map(
    (figure) => new Chart(figure, figure.classList.contains("apart") ? [] : together),
  );
  for (const graph of all(main, ".flame")) new Flame(graph);
  all(main, ".copy").forEach(enableCopy);
  all(main, ".filtered").forEach(enableFilter);
  // Not every browser lets the keyboard scroll these by itself.
  for (const box of all(main, ".source, .table"))
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  addContents(main);
  return charts;
}

/**
 * Names each element by what outlasts an update: its tile or suspect, its text less any figures,
 * and its place among those that share both.
 * @param {HTMLElement[]} elements
 */
function byKey(elements) {
  /** @type {Map<string, HTMLElement>} */
  const keyed = new Map();
  for (const element of elements) {
    const owner = element.closest("[data-key]")?.getAttribute("data-key");
    const title = element.matches("details:not([data-key])") ? element.children[0].textContent : "";
    let key = `${owner} ${element.tagName} ${title?.replace(/[\d,.]/g, "")}`;
    while (keyed.has(key)) key += "'";
    keyed.set(key, element);
  }
  return keyed;
}

/**
 * Swaps in the fresh page, with the folds, zoom, typed text and focus of the old.
 * @param {HTMLElement} old
 * @param {Chart[]} oldCharts
 * @param {HTMLElement} fresh
 */
function replace(old, oldCharts, fresh) {
  const selector = "details, input, .chart, .plot, .flame, a, summary, button";
  const before = byKey(all(old, selector));
  const focused = document.activeElement;
  old.replaceWith(fresh);
  const charts = enable(fresh);
  for (const [key, element] of byKey(all(fresh, selector))) {
    const was = before.get(key);
    if (element instanceof HTMLDetailsElement && was instanceof HTMLDetailsElement)
      element.open = was.open;
    if (element instanceof HTMLInputElement && was instanceof HTMLInputElement) {
      element.value = was.value;
      element.dispatchEvent(new Event("input"));
    }
    const range = oldCharts.find((chart) => chart.figure === was)?.range;
    if (range) charts.find((chart) => chart.figure === element)?.zoom(range);
    if (was === focused) element.focus({ preventScroll: true });
  }
  return charts;
}

class LivePage {
  constructor() {
    this.main = all(document, "main")[0];
    this.charts = enable(this.main);
    this.timer = 0;
    this.schedule();
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden && Number(this.main.dataset.refresh)) this.update();
    });
  }

  schedule() {
    const seconds = Number(this.main.dataset.refresh);
    clearTimeout(this.timer);
    if (seconds) this.timer = setTimeout(() => document.hidden || this.update(), 1000 * seconds);
  }

  async update() {
    try {
      const answer = await fetch(location.origin + location.pathname);
      if (!answer.ok) throw new Error(answer.statusText);
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const fresh = all(page, "main")[0];
      this.charts = replace(this.main, this.charts, fresh);
      this.main = fresh;
      document.title = page.title;
    } catch {
      const note = all(this.main, ".updated")[0];
      if (!note.classList.contains("bad")) note.append("; plateau does not answer now");
      note.classList.add("bad");
    }
    this.schedule();
  }
}

new LivePage();
