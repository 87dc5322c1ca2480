"use strict";
// Plotly in the house style.

const COLOURS = ["#0b7a75", "#d9822b", "#4c6fbf", "#a8508f", "#7a9a2e", "#8a6d5a"];
const INK = "#16232e", SOFT = "#566573", LINE = "#e9edf0";

// Plotly reads tags and entities in its labels, so users' text must pass through here.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function draw(element, traces, layout = {}) {
  const axis = { gridcolor: LINE, linecolor: LINE, zeroline: false, automargin: true, fixedrange: true };
  const style = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: SOFT },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    colorway: COLOURS,
    barcornerradius: 3,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: INK, bordercolor: INK, font: { color: "#fff" }, align: "left" },
    xaxis: axis,
    yaxis: axis,
  };
  const config = { displayModeBar: false, responsive: true };
  return Plotly.react(element, traces, { template: { layout: style }, ...layout }, config);
}

for (const element of document.querySelectorAll("[data-chart]")) {
  const escaped = (_, value) => (typeof value === "string" ? plain(value) : value);
  draw(element, ...JSON.parse(element.dataset.chart, escaped));
}
