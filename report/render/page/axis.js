// Round values and their labels, for a chart that has been zoomed.
"use strict";

const SIZE_NAMES = ["B", "KiB", "MiB", "GiB", "TiB"];
const TIME_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
const DAY = 86400;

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
