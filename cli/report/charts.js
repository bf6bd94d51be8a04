// Chart.js, in the page's colours.

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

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
