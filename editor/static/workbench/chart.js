// Draws what the server's /chart gives, with uPlot.

/** @typedef {{xName: string, isTime: boolean, x: number[], labels?: string[], series: {label: string, values: (number | null)[]}[], note: string}} Chart */

// Each can be told from the others on a light and on a dark background.
const colours = ["#3987e5", "#e8793a", "#1fa987", "#d55181", "#c99a06", "#9085e9", "#6aa83a", "#8a8f98"];

// For each least step, in seconds: the label, and what it becomes when the year, the month or the day changes.
const timeLabels = [
  [365 * 86400, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{MMM} {D}", "\n{YYYY}", null, null, null, null, null, 1],
  ...[[60, "{HH}:{mm}"], [1, "{HH}:{mm}:{ss}"], [0.001, "{mm}:{ss}.{fff}"]].map((step) => [...step, "\n{YYYY}-{MM}-{DD}", null, "\n{MMM} {D}", null, null, null, 1]),
];

/** @type {Promise<unknown> | undefined} */
let library;

/**
 * Fills holder with a chart that follows its size and the theme.
 * @param {JQuery} holder
 * @param {Chart} chart
 */
export async function draw(holder, chart) {
  library ??= new Promise((onload, reject) => {
    const onerror = () => reject(new Error("uPlot could not be loaded."));
    document.head.append(
      Object.assign(document.createElement("link"), { rel: "stylesheet", href: "vendor/uplot/uplot.css" }),
      Object.assign(document.createElement("script"), { src: "vendor/uplot/uplot.js", onload, onerror }),
    );
  });
  await library;
  const themed = (/** @type {string} */ name) => () => getComputedStyle(document.documentElement).getPropertyValue(`--red-ui-${name}`);
  const line = { stroke: themed("secondary-border-color"), width: 1 };
  const axis = { stroke: themed("secondary-text-color"), grid: line, ticks: line, font: "11px sans-serif" };
  const options = {
    width: 300,
    height: 150,
    // As in the grid, times are UTC.
    tzDate: (/** @type {number} */ seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
    scales: { x: { time: chart.isTime } },
    axes: [{ ...axis, size: chart.isTime ? 44 : 30, ...(chart.isTime && { values: timeLabels, space: 70 }) }, { ...axis, size: widthOfLabels }],
    series: [
      { label: chart.xName || "row", ...(chart.isTime && { value: "{YYYY}-{MM}-{DD} {HH}:{mm}:{ss}" }) },
      ...chart.series.map(({ label }, i) => ({ label, stroke: colours[i], width: 1.5, spanGaps: true, value: everyDigit })),
    ],
  };
  const plot = new uPlot(chart.labels ? asBars(options, chart.labels) : options, [chart.x, ...chart.series.map(({ values }) => values)], holder[0]);
  const legend = holder.find(".u-legend")[0];
  const theme = new MutationObserver(() => plot.redraw());
  const size = new ResizeObserver(() => {
    if (holder[0].clientWidth) plot.setSize({ width: holder[0].clientWidth, height: Math.max(holder[0].clientHeight - legend.offsetHeight, 100) });
  });
  theme.observe(document.documentElement, { attributeFilter: ["class"] });
  size.observe(holder[0]);
  size.observe(legend);
  // jQuery UI raises this as the holder is taken out.
  holder.on("remove", () => {
    theme.disconnect();
    size.disconnect();
    plot.destroy();
  });
}

/** @param {unknown} _plot @param {number | null} value */
const everyDigit = (_plot, value) => (value == null ? "" : String(value));

/** @param {unknown} _plot @param {string[] | null} labels */
const widthOfLabels = (_plot, labels) => 22 + 6 * Math.max(2, ...(labels ?? []).map((label) => label?.length ?? 0));

/**
 * Stands the series side by side over each label, on an axis that includes zero.
 * @param {any} options
 * @param {string[]} labels
 */
function asBars({ series: [x, ...ys], axes, ...rest }, labels) {
  const width = 0.8 / ys.length;
  const labelAt = (/** @type {number} */ at) => labels[at] ?? "";
  const shortLabels = (/** @type {unknown} */ _plot, /** @type {number[]} */ ticks) => ticks.map((at) => labelAt(at).replace(/^(.{19}).{2,}$/su, "$1…"));
  const paths = (/** @type {number} */ i) => uPlot.paths.bars({
    disp: { x0: { unit: 1, values: () => labels.map((_, at) => at - 0.4 + i * width) }, size: { unit: 1, values: () => [width * 0.9] } },
  });
  const space = 10 + 6 * Math.min(20, Math.max(...labels.map((label) => label.length)));
  return {
    ...rest,
    cursor: { drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, range: [-0.5, labels.length - 0.5] },
      y: { range: (/** @type {unknown} */ _plot, /** @type {number} */ low, /** @type {number} */ high) => uPlot.rangeNum(Math.min(low, 0), Math.max(high, 0), 0.1, true) },
    },
    axes: [{ ...axes[0], grid: { show: false }, incrs: [1, 2, 5, 10, 20, 50, 100], space, values: shortLabels }, axes[1]],
    series: [
      { ...x, value: (/** @type {unknown} */ _plot, /** @type {number} */ at) => labelAt(at) },
      ...ys.map((/** @type {any} */ y, /** @type {number} */ i) => ({ ...y, fill: y.stroke, width: 0, points: { show: false }, paths: paths(i) })),
    ],
  };
}
