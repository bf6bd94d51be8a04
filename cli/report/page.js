// Draws the data that docs/report.md describes. page.cmake joins the scripts, with this one last.

const data = JSON.parse(document.getElementById("data").textContent);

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
