// The slider, with the plot and the figures that follow it.

const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

// The stops start at a round limit, and every 90th is another.
function limitAxis(stops, units) {
  const ticks = stops.filter((_, i) => i % 90 === 0 || i === stops.length - 1);
  return axisThrough(units.axis, ticks, units.brief);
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
  const { stops, costs } = dsn;
  const start = dsn.limit ?? costs[Math.floor(costs.length * 0.75)].up_to;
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
        x: limitAxis(stops, units),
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
