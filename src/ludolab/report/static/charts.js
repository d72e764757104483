// Draws the charts of a page, each from the JSON inside it.
function drawCharts(root) {
  for (const chart of root.querySelectorAll(".chart")) {
    const { data, layout } = JSON.parse(chart.querySelector("script").textContent);
    Plotly.newPlot(chart, data, layout, { displayModeBar: false });
    // Also catches a chart that was folded away, and so had no width, when it was drawn.
    new ResizeObserver(() => chart.offsetWidth && Plotly.relayout(chart, { width: chart.offsetWidth })).observe(chart);
  }
}
drawCharts(document);
