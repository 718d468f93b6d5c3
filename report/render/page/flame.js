// Search, zoom and keys for flame graphs.
"use strict";

class Flame {
  /** @param {HTMLElement} graph */
  constructor(graph) {
    this.graph = graph;
    this.top = all(graph, ":scope > div")[0];
    this.current = this.top;
    const tools = document.createElement("div");
    tools.className = "tools";
    graph.before(tools);
    this.search = appendSearch(tools, "Search functions and files");
    this.reset = append(tools, "button", "", "Reset");
    this.status = append(tools, "span", "quiet");
    this.status.setAttribute("role", "status");
    graph.classList.add("live");
    graph.tabIndex = 0;
    graph.setAttribute("role", "group");
    graph.setAttribute("aria-label", "Flame graph: arrows move, Enter widens, Escape resets");
    this.listen();
  }

  listen() {
    /** @param {Event} event */
    const boxOf = ({ target }) =>
      target instanceof HTMLElement && target.tagName === "B" ? target.parentElement : null;
    this.graph.addEventListener("pointerover", (event) => this.select(boxOf(event)));
    this.graph.addEventListener("click", (event) => this.widen(boxOf(event)));
    this.graph.addEventListener("keydown", (event) => this.press(event));
    this.search.addEventListener("input", () => this.find());
    this.reset.addEventListener("click", () => this.clear());
  }

  /** @param {Element | null | undefined} box */
  select(box) {
    if (!(box instanceof HTMLElement) || !box.dataset.share) return;
    this.current.classList.remove("current");
    this.current = box;
    box.classList.add("current");
    this.status.textContent = all(box, "b")[0].title;
  }

  /** @param {HTMLElement | null} chosen */
  widen(chosen) {
    if (!chosen) return;
    for (const box of all(this.graph, ".opened")) box.classList.remove("opened");
    for (const box of all(this.graph, "[data-share]"))
      if (box.contains(chosen)) box.classList.add("opened");
  }

  /** Matches within matches add nothing to the share. */
  find() {
    const wanted = this.search.value.trim().toLowerCase();
    let share = 0;
    for (const box of all(this.graph, "[data-share]")) {
      const text = all(box, ":scope > b")[0].title.replace(/: \+[^:]*$/, "");
      const found = wanted !== "" && text.toLowerCase().includes(wanted);
      box.classList.toggle("found", found);
      if (found && !box.parentElement?.closest(".found")) share += Number(box.dataset.share);
    }
    this.status.textContent = wanted && `Matches hold ${Math.min(share, 100).toFixed(1)}%`;
  }

  clear() {
    this.search.value = "";
    this.find();
    this.widen(this.top);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const box = this.current;
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => this.select(box.querySelector("[data-share]")),
      ArrowUp: () => this.select(box.parentElement?.parentElement),
      ArrowLeft: () => this.select(box.previousElementSibling),
      ArrowRight: () => this.select(box.nextElementSibling),
      Enter: () => this.widen(box),
      Escape: () => this.clear(),
    };
    if (!actions[event.key]) return;
    actions[event.key]();
    event.preventDefault();
  }
}
