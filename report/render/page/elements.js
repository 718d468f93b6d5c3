// What the page's scripts share. They are joined into one, and the page is complete without them.
"use strict";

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

/**
 * @param {Element} parent
 * @param {string} purpose
 */
function appendSearch(parent, purpose) {
  const input = /** @type {HTMLInputElement} */ (append(parent, "input", ""));
  input.type = "search";
  input.placeholder = purpose;
  input.setAttribute("aria-label", purpose);
  return input;
}
