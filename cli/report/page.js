// Draws the data that docs/report.md describes. Text from the log enters the page only as text
// nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

// The steps of cli/size_steps.h: 1 MiB, 1.1 MiB and so on. Every 90th is 1, 10 or 100 of a unit.
const sizeSteps = [20, 30, 40, 50].flatMap((bits) =>
  [1, 10, 100].flatMap((tenths) =>
    Array.from({ length: 90 }, (_, i) => (((i + 10) * tenths) / 10) * 2 ** bits),
  ),
);
const roundSizes = [...sizeSteps.filter((_, i) => i % 90 === 0), sizeSteps.at(-1)];

const inBytes = (dsn) => dsn.engine === "bigquery";

// How a DSN's costs are named, shown and stepped through.
function unitsOf(dsn) {
  return inBytes(dsn)
    ? { key: "max_scan", noun: "scan", brief: size, exact: size, stops: sizeStops, axis: sizeAxis }
    : {
        key: "max_cost",
        noun: "cost",
        brief: amount,
        exact: String,
        stops: sliderStops,
        axis: costAxis,
      };
}

function element(tag, children, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[children].flat());
  return made;
}

function showFigures(id, figures) {
  const tile = ([label, value, detail]) =>
    element("div", [element("span", label), element("strong", value), element("small", detail)]);
  byId(id).replaceChildren(...figures.map(tile));
}

// `columns` maps each heading to the function that fills its cells.
function showTable(id, { top, total }, columns, ifEmpty) {
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell) => element(tag, cell)),
    );
  const rows = top.map((item) =>
    row(
      "td",
      Object.values(columns).map((cell) => cell(item)),
    ),
  );
  const table = element("table", [row("th", Object.keys(columns)), ...rows]);
  byId(id).replaceChildren(top.length > 0 ? table : element("p", ifEmpty));
  if (total > top.length)
    byId(id).append(element("p", `The top ${top.length} of ${count(total)}.`));
}

function refusalLabel(dsn) {
  if (dsn.observed === 0) return "Refused";
  return dsn.observed === dsn.statements
    ? "Would have been refused"
    : "Refused, or would have been";
}

function retryFigure({ retries, observed, statements }) {
  const label = "Next attempt passed";
  if (retries.attempts > 0) {
    const detail = `${count(retries.passed)} of ${count(retries.attempts)} after a refusal`;
    return [label, percent(retries.passed, retries.attempts), detail];
  }
  return [
    label,
    "–",
    observed === statements
      ? "agents see no refusals in observe mode"
      : "no attempt followed a refusal",
  ];
}

function showTotals(dsn) {
  const share = (n) => `${percent(n, dsn.statements)} of statements`;
  const figures = [["Statements", count(dsn.statements), `${count(dsn.unpriced)} without a price`]];
  if (dsn.observed < dsn.statements)
    figures.push(["Refused", count(dsn.refused), share(dsn.refused)]);
  if (dsn.observed > 0) {
    figures.push([
      "Would have been refused",
      count(dsn.would_refuse),
      `of ${count(dsn.observed)} in observe mode`,
    ]);
  }
  if (inBytes(dsn)) figures.push(["Spent", dollars(dsn.dollars), "estimated, for what ran"]);
  figures.push([
    "Database time",
    duration(dsn.elapsed_ms),
    `${count(dsn.stopped)} stopped by a limit`,
  ]);
  showFigures("totals", [...figures, retryFigure(dsn)]);
}

function drawChart(id, type, chartData, options, plugins = []) {
  Chart.getChart(id)?.destroy();
  Object.assign(Chart.defaults, {
    color: colour("faint"),
    borderColor: colour("line"),
    animation: false,
    maintainAspectRatio: false,
  });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 10, boxHeight: 10 });
  return new Chart(id, { type, data: chartData, options, plugins });
}

function logAxis(title, values, format) {
  const low = Math.floor(Math.log10(Math.min(...values)) - 0.05);
  const high = Math.ceil(Math.log10(Math.max(...values)) + 0.05);
  const decades = Array.from({ length: high - low + 1 }, (_, i) => Number(`1e${low + i}`));
  return axisThrough(title, decades, format);
}

function costAxis(stops) {
  const ends = [stops[0] * 1.2, stops.at(-1) / 1.2];
  return logAxis("Estimated cost, in this optimizer's units", ends, amount);
}

function sizeAxis(stops) {
  const ticks = roundSizes.filter((tick) => stops.includes(tick));
  return axisThrough("Estimated scan", ticks, size);
}

function axisThrough(title, ticks, format) {
  return {
    type: "logarithmic",
    min: ticks[0],
    max: ticks.at(-1),
    title: { display: true, text: title },
    afterBuildTicks: (axis) => (axis.ticks = ticks.map((value) => ({ value }))),
    ticks: { callback: (value) => format(value), maxRotation: 0 },
  };
}

// Every number of two significant digits around the costs. The sums are kept in the same steps, so
// the figures are exact at each stop.
function sliderStops(costs) {
  const stops = [];
  // Costs beyond these powers of ten share the outermost steps.
  const first = Math.max(-4, Math.ceil(Math.log10(Math.min(...costs))) - 1);
  const last = Math.min(19, Math.floor(Math.log10(Math.max(...costs))));
  for (let power = first; power <= last; power++) {
    for (let digits = 10; digits < 100; digits++) stops.push(Number(`${digits}e${power - 1}`));
  }
  return stops;
}

// From the round size below the costs to the one above them.
function sizeStops(costs) {
  const first = roundSizes.findLast((round) => round < Math.min(...costs)) ?? 0;
  const last = roundSizes.find((round) => round > Math.max(...costs)) ?? Infinity;
  return sizeSteps.filter((step) => step >= first && step <= last);
}

function showEffects(dsn, limit) {
  const over = dsn.costs.filter((step) => step.up_to > limit);
  const under = dsn.costs.filter((step) => step.up_to <= limit);
  const [refused, priced] = [sum(over, "statements"), sum(dsn.costs, "statements")];
  const saved = sum(over, "elapsed_ms");
  const untimed = refused - sum(over, "timed");
  const slowest = Math.max(0, ...under.map((step) => step.slowest_ms));
  const dollarsSaved = () => {
    const spared = sum(over, "dollars");
    return ["Dollars saved", dollars(spared), `${percent(spared, dsn.dollars)} of what was spent`];
  };
  showFigures("effects", [
    [
      "Would refuse",
      count(refused),
      `${percent(refused, priced)} of ${count(priced)} with a price`,
    ],
    ...(inBytes(dsn) ? [dollarsSaved()] : []),
    [
      "Time saved",
      duration(saved),
      untimed > 0
        ? `or more: ${count(untimed)} have no measured time`
        : `${percent(saved, dsn.elapsed_ms)} of database time`,
    ],
    ["Fast, yet refused", count(sum(over, "timed") - sum(over, "slow")), "ran in 1 s or less"],
    [
      "Slow, yet allowed",
      count(sum(under, "slow")),
      `over 1 s; the slowest took ${duration(slowest)}`,
    ],
  ]);
}

function limitLine(chart, limit) {
  const { ctx, chartArea: area, scales } = chart;
  const x = scales.x.getPixelForValue(limit);
  ctx.save();
  ctx.fillStyle = `${colour("refuse")}12`;
  ctx.fillRect(x, area.top, area.right - x, area.height);
  ctx.fillStyle = colour("refuse");
  ctx.fillRect(x - 1, area.top, 2, area.height);
  ctx.restore();
}

function showWhatIf(dsn) {
  byId("what-if").hidden = dsn.costs.length === 0;
  byId("no-prices").hidden = dsn.costs.length > 0;
  if (dsn.costs.length === 0) return;

  const units = unitsOf(dsn);
  byId("limit-key").textContent = units.key;
  const costs = dsn.costs.map((step) => step.up_to);
  // A limit far from every cost would squeeze the plot into a corner.
  const near = dsn.limit > costs[0] / 1e3 && dsn.limit < costs.at(-1) * 1e3;
  const stops = units.stops(near ? [...costs, dsn.limit] : costs);
  const start = dsn.limit ?? costs[Math.floor(costs.length * 0.75)];
  const slider = byId("slider");
  slider.max = stops.length - 1;
  slider.value = stops.findLastIndex((stop) => stop <= Math.max(start, stops[0]));
  const limit = () => stops[slider.value];

  const points = dsn.points.map(([x, y, n]) => ({ x, y, n }));
  const most = Math.max(20, ...points.map((point) => point.n));
  const dots = (label, name) => ({
    label,
    data: [],
    backgroundColor: `${colour(name)}99`,
    borderWidth: 0,
    pointRadius: ({ raw }) =>
      (points.length > 600 ? 1.2 : 2.5) + 4 * Math.sqrt((raw?.n ?? 1) / most),
  });
  const describe = ({ raw, dataset }) =>
    `${count(raw.n)} near ${units.noun} ${units.brief(raw.x)}` +
    (dataset.data === marks ? "" : ` and ${duration(raw.y)}`);
  const timeAxis = logAxis("Measured time", [10, ...points.map((point) => point.y)], (ms) =>
    ms < 1e3 ? `${ms} ms` : `${count(ms / 1e3)} s`,
  );
  const datasets = [dots("Within the limit", "pass"), dots("Over the limit", "refuse")];
  const marks = dsn.costs
    .filter((step) => step.statements > step.timed)
    .map((step) => ({ x: step.up_to, y: timeAxis.max, n: step.statements - step.timed }));
  if (marks.length > 0) {
    const grey = colour("faint");
    datasets.push({
      label: "No measured time",
      data: marks,
      pointStyle: "crossRot",
      pointRadius: 4,
      clip: false,
      borderColor: grey,
      backgroundColor: grey,
    });
  }
  const plot = drawChart(
    "plot",
    "scatter",
    { datasets },
    {
      scales: {
        x: units.axis(stops),
        y: timeAxis,
      },
      plugins: { tooltip: { callbacks: { label: describe } } },
    },
    [{ id: "limit", beforeDatasetsDraw: (chart) => limitLine(chart, limit()) }],
  );
  slider.oninput = () => {
    byId("limit").textContent = slider.ariaValueText = units.exact(limit());
    showEffects(dsn, limit());
    plot.data.datasets[0].data = points.filter((point) => point.x <= limit());
    plot.data.datasets[1].data = points.filter((point) => point.x > limit());
    plot.update();
  };
  slider.oninput();

  const untimed = sum(dsn.costs, "statements") - sum(dsn.costs, "timed");
  byId("plot-note").textContent =
    (dsn.limit === null
      ? "The policy sets no limit. "
      : `The policy's limit is ${units.exact(dsn.limit)}. `) +
    "A larger dot holds more statements." +
    (untimed > 0
      ? ` Crosses along the top: ${count(untimed)} that were refused, failed or have no recorded end.`
      : "");
}

function showTimeline(dsn) {
  const { seconds, periods } = dsn.timeline;
  const [from, to] = seconds >= 86400 ? [0, 10] : seconds >= 600 ? [5, 16] : [11, 19];
  const bars = (label, key, name) => ({
    label,
    data: periods.map((period) => period[key]),
    backgroundColor: colour(name),
  });
  const datasets = [];
  if (dsn.observed < dsn.statements) datasets.push(bars("Refused", "refused", "refuse"));
  if (dsn.observed > 0) datasets.push(bars("Would have been refused", "would_refuse", "observe"));
  drawChart(
    "timeline",
    "bar",
    { labels: periods.map((period) => moment(period.start).slice(from, to)), datasets },
    {
      scales: {
        x: {
          stacked: true,
          grid: { display: false },
          ticks: { maxRotation: 0, autoSkipPadding: 16 },
        },
        y: { stacked: true, beginAtZero: true, ticks: { precision: 0 } },
      },
    },
  );
  byId("timeline-note").textContent = `Each bar is ${duration(seconds * 1000)}. Times are UTC.`;
}

function describeFinding({ kind, table, column }) {
  const clearer = {
    or_join: "OR in a join",
    unfiltered_scan: "scan with little or no filter",
    lucky_top: "cheap only if rows match early",
  };
  const words = Object.hasOwn(clearer, kind) ? clearer[kind] : kind.replaceAll("_", " ");
  const place = [table, column].filter(Boolean).join(".");
  return element(
    "small",
    words.charAt(0).toUpperCase() + words.slice(1) + (place && `: ${place}`),
    "finding",
  );
}

function showTables(dsn) {
  const refusals = refusalLabel(dsn);
  const bar = (agent) => {
    const made = element("div", [], "bar");
    made.style.width = percent(agent.spent, dsn.agents.top[0].spent);
    return made;
  };
  const { brief, noun } = unitsOf(dsn);
  const usage = {
    ...(inBytes(dsn) && { Dollars: (row) => dollars(row.dollars) }),
    Statements: (row) => count(row.statements),
    [refusals]: (row) => count(row.refusals),
    Time: (row) => (row.elapsed_ms > 0 ? duration(row.elapsed_ms) : "–"),
  };
  showTable(
    "agents",
    dsn.agents,
    {
      Agent: (agent) => [agent.name || "(not named)", bar(agent)],
      [inBytes(dsn) ? "Scanned" : "Cost spent"]: (agent) => brief(agent.spent),
      ...usage,
    },
    "No agents.",
  );
  showTable(
    "shapes",
    dsn.shapes,
    {
      Shape: (shape) => [
        element("code", shape.sql),
        element("small", shape.intent && `Intent: ${shape.intent}`),
        ...shape.findings.map(describeFinding),
      ],
      [`Total ${noun}`]: (shape) => brief(shape.cost),
      Highest: (shape) => brief(shape.highest_cost),
      ...usage,
    },
    "No statement has a price.",
  );
  byId("index-advice").hidden = inBytes(dsn);
  showTable(
    "indexes",
    dsn.indexes,
    {
      Index: (index) => [
        element(
          "code",
          `${index.table} (${index.keys.join(", ")})` +
            (index.include.length > 0 ? ` INCLUDE (${index.include.join(", ")})` : ""),
        ),
        element(
          "small",
          index.source === "optimizer" ? "Suggested by the optimizer" : "From an unindexed filter",
        ),
      ],
      "Refusals removed": (index) => count(index.removed),
      "Cost avoided": (index) => amount(index.saved),
    },
    "The log names no index that would have brought a refused statement under the limit.",
  );
}

function show() {
  const dsn = data.dsns[byId("dsn").value];
  byId("period").textContent =
    dsn.first === null ? "" : `${moment(dsn.first)} to ${moment(dsn.last)} UTC`;
  for (const part of [showTotals, showWhatIf, showTimeline, showTables]) part(dsn);
}

byId("notes").append(...data.notes.map((note) => element("p", note)));
if (data.dsns.length === 0) {
  byId("empty").hidden = false;
} else {
  document.querySelector("main").hidden = byId("chooser").hidden = false;
  byId("dsn").append(...data.dsns.map((dsn, i) => new Option(`${dsn.name} (${dsn.engine})`, i)));
  byId("dsn").onchange = matchMedia("screen and (prefers-color-scheme: dark)").onchange = show;
  show();
}
