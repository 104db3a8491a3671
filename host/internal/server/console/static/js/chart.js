// A stacked bar for each day. Across, the drawing is in percentages and not scaled, so its text keeps its size at any width.

import { h, svg } from "./dom.js";
import { exact, sum } from "./format.js";
import { quiet, table } from "./widgets.js";

const height = 220, mostDayLabels = 8;

/** @param {string} day */
const shortDay = (day) => new Date(day).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

/**
 * Round whole numbers from zero to at least most.
 * @param {number} most
 */
function ticksUpTo(most) {
  const magnitude = 10 ** Math.max(Math.floor(Math.log10(most / 5)), 0);
  const step = magnitude * ([1, 2, 5].find((factor) => 5 * factor * magnitude >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

/**
 * @param {string} title
 * @param {string[]} days
 * @param {Series[]} series
 * @param {number[]} totals
 */
function drawing(title, days, series, totals) {
  const highest = Math.max(...totals), ticks = ticksUpTo(highest), scale = height / ticks[ticks.length - 1];
  const across = (/** @type {number} */ place) => `${(100 * place) / days.length}%`;
  const labelEvery = Math.ceil(days.length / mostDayLabels);
  const bars = days.map((day, i) => {
    let top = height;
    return series.filter(({ values }) => values[i] > 0).map(({ name, colour, values }) => svg("rect", {
      class: `series-${colour}`, x: across(i + 0.12), width: across(0.76), y: (top -= values[i] * scale), height: values[i] * scale,
    }, svg("title", {}, `${day}, ${name}: ${exact(values[i])}`)));
  });
  // Counted from the last day, which is always named. A narrow screen has every other one.
  const labels = days.map((day, i) => {
    const nth = (days.length - 1 - i) / labelEvery;
    return Number.isInteger(nth) && svg("text", { class: nth % 2 ? "day optional" : "day", x: across(i + 0.5), y: height + 18 }, shortDay(day));
  });
  const summary = `${title}. The highest day is ${days[totals.indexOf(highest)]}, with ${exact(highest)}. The table below has every figure.`;
  return h("div", { class: "chart" }, svg("svg", { width: "100%", height, role: "img", "aria-label": summary },
    ticks.map((tick) => [
      svg("line", { x1: 0, x2: "100%", y1: height - tick * scale, y2: height - tick * scale }),
      svg("text", { class: "amount", x: -8, y: height - tick * scale }, tick.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 })),
    ]), bars, labels));
}

/**
 * The drawing, its legend, and the same figures as a table.
 * @param {string} title
 * @param {string[]} days
 * @param {Series[]} series At least one has a value above zero.
 */
export function dailyChart(title, days, series) {
  const totals = days.map((_, i) => sum(series.map(({ values }) => values[i])));
  const rows = days.map((day, i) => [h("span", { class: "nowrap" }, day), ...series.map(({ values }) => exact(values[i])), exact(totals[i])]);
  return [
    drawing(title, days, series, totals),
    h("ul", { class: "row chart-key", "aria-label": "Legend" }, series.map(({ name, colour, values }) => h("li", { class: `series-${colour}` }, name, ": ", quiet(exact(sum(values)))))),
    h("details", {}, h("summary", { "aria-label": `${title}, as a table` }, "As a table"), table(["Day (UTC)", ...series.map(({ name }) => "#" + name), "#All"], rows.reverse())),
  ];
}
