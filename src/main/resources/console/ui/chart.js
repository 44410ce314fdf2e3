/** @import { Series } from "./series.js" */
import uPlot from "../vendor/uplot.js";
import { h } from "./dom.js";
import { rate } from "./format.js";

const HEIGHT = 190;
const SHORTEST_SPAN_SECONDS = 60;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} seconds */
function clock(seconds) {
  return new Date(seconds * 1000).toLocaleTimeString("en-GB");
}

/** @param {number[]} times @returns {[number, number]} */
function span(times) {
  const last = times.at(-1) ?? Date.now() / 1000;
  return [Math.min(times[0] ?? last, last - SHORTEST_SPAN_SECONDS), last];
}

/** @param {HTMLElement} node @param {string} label @param {Series} series @returns {uPlot.Options} */
function options(node, label, { times }) {
  const colour = (/** @type {string} */ name) => () =>
    getComputedStyle(node).getPropertyValue(name);
  const axis = {
    stroke: colour("--muted"),
    font: "11px system-ui, sans-serif",
    ticks: { show: false },
  };
  return {
    width: 300,
    height: HEIGHT,
    padding: [12, 32, 0, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: { range: () => span(times) },
      y: { range: (_, __, highest) => [0, Math.max(highest * 1.15, 4)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 90,
        grid: { show: false },
        values: (_, ticks) => ticks.map(clock),
      },
      {
        ...axis,
        size: 52,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => COMPACT.format(tick)),
      },
    ],
    series: [
      { label: "Time", value: (_, seconds) => (seconds === null ? "" : clock(seconds)) },
      {
        label,
        stroke: colour("--accent"),
        fill: colour("--wash"),
        width: 2,
        points: { show: false },
        value: (_, value) => rate(value),
      },
    ],
  };
}

/** A line over time. @param {string} label @param {Series} series @param {AbortSignal} signal */
export function chart(label, series, signal) {
  const node = h("div", { className: "chart", role: "img" });
  const plot = new uPlot(options(node, label, series), [[], []], node);
  const resizes = new ResizeObserver(() =>
    plot.setSize({ width: node.clientWidth, height: HEIGHT }),
  );

  function draw() {
    node.ariaLabel = `${label} over time, now ${rate(series.last())}`;
    plot.setData([[...series.times], [...series.values]]);
  }

  resizes.observe(node);
  addEventListener("themechange", draw, { signal });
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    plot.destroy();
  });
  draw();
  return { node, draw };
}
