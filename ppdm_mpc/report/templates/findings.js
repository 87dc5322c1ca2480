"use strict";
// The live parts of a result's report. The charts follow the search of the table below them.

const data = JSON.parse(document.getElementById("data").textContent);
const owners = new Map(data.owners), sites = [...new Set(owners.values())].sort();
const siteColour = (site) => COLOURS[Math.max(0, sites.indexOf(site)) % COLOURS.length];
const colourOf = (name) => siteColour(owners.get(name));
const dot = (colour) => make("i", { className: "dot", style: `background: ${colour}` });

const whole = (value) => value.toLocaleString("en");
const percent = (share) => `${(share > 0.999 && share < 1 ? 99.9 : 100 * share).toPrecision(3)}%`;
const times = (lift) => `${lift.toFixed(2)}×`;
const money = (text) => text.replace(/\d+/, (digits) => BigInt(digits).toLocaleString("en"));

function chips(names) {
  return names.flatMap((name, i) => {
    const chip = make("span", { className: "item", title: owners.get(name) ?? "" }, name);
    if (sites.length) chip.prepend(dot(colourOf(name)));
    return data.ordered && i ? ["› ", chip] : [chip];
  });
}

function measure(name, label, format, help, extra = () => []) {
  const interval = (row) => (row[`${name}_low`] ?? null) === null
    ? [] : [make("small", {}, `${format(row[`${name}_low`])} to ${format(row[`${name}_high`])}`)];
  return {
    name, label, help, numeric: true,
    key: (row) => row[name],
    cell: (row) => (row[name] === null ? ["–"] : [format(row[name]), ...extra(row[name]), ...interval(row)]),
  };
}

const meter = (share) => [make("span", { className: "meter" }, make("i", { style: `width: ${100 * share}%` }))];
const MEASURES = [
  measure("count", "Count", whole, "The transactions that hold it"),
  measure("support", "Support", percent, "Their share of all transactions"),
  measure("confidence", "Confidence", percent, "How often the rule holds where it applies", meter),
  measure("lift", "Lift", times, "How many times more often than by chance"),
  measure("utility", "Utility", money, "What it is worth, over all transactions"),
];
const itemsOf = (row) => row.items ?? [...row.antecedent, ...row.consequent];
const side = (name, label, cell) => ({ label, cell, key: (row) => row[name].join(" ") });

function columnsFor(rows, ...sides) {
  const numbers = MEASURES.filter(({ name }) => name in rows[0]);
  const size = { label: "Size", numeric: true, key: (row) => itemsOf(row).length, cell: (row) => [itemsOf(row).length] };
  return [...sides, ...(numbers.length && !rows[0].items ? [] : [size]), ...numbers];
}

// Of many rules that would fall on one spot, only the last, which is drawn on top, can be seen.
function visible(rules) {
  if (rules.length < 1000) return rules;
  const [across, up] = ["support", "confidence"].map((name) => {
    const values = rules.map((rule) => Math.log(rule[name] + 1e-9)), low = Math.min(...values);
    const step = (Math.max(...values) - low) / 70 || 1;
    return values.map((value) => Math.round((value - low) / step));
  });
  const onTop = new Set(new Map(rules.map((rule, i) => [`${across[i]} ${up[i]}`, rule])).values());
  return rules.filter((rule) => onTop.has(rule));
}

function drawScatter(element, rules) {
  const brief = (names) => plain(names.map(shorten).join(", "));
  const describe = (rule) =>
    `If ${brief(rule.antecedent)}<br>then ${rule.negated ? "not " : ""}${brief(rule.consequent)}<br>` +
    `support ${percent(rule.support)}, confidence ${percent(rule.confidence)}` +
    (rule.lift === null ? "" : `, lift ${times(rule.lift)}`);
  const points = visible([...rules].sort((a, b) => a.lift - b.lift));
  const column = (name) => points.map((rule) => rule[name]);
  const supports = column("support"), wide = Math.max(...supports) > 20 * Math.min(...supports);
  draw(element, [{
    x: supports, y: column("confidence"), text: points.map(describe), mode: "markers", hoverinfo: "text",
    marker: {
      size: points.length > 300 ? 7 : 10, opacity: 0.85, line: { color: "#fff", width: 0.5 },
      color: column("lift"), colorscale: [[0, "#a9d8d2"], [0.45, "#0b7a75"], [1, "#10303f"]],
      colorbar: { title: { text: "Lift" }, thickness: 8, outlinewidth: 0, ticksuffix: "×", len: 0.8 },
    },
  }], {
    xaxis: { title: { text: "Support" }, tickformat: ".3~%", type: wide ? "log" : "linear", dtick: wide ? "D2" : undefined },
    yaxis: { title: { text: "Confidence" }, tickformat: ".3~%" },
  });
}

// Short patterns come first, since a link from one item of many says little.
function* linksOf(rows) {
  const strength = (row) => row.lift ?? row.support ?? 0;
  const best = [...rows];
  best.sort((a, b) => !b.negated - !a.negated || itemsOf(a).length - itemsOf(b).length || strength(b) - strength(a));
  for (const row of best) for (const [i, from] of (row.antecedent ?? row.items).entries()) {
    for (const to of row.consequent ?? row.items.slice(i + 1)) {
      yield { from, to, strength: strength(row), negated: row.negated };
    }
  }
}

function show(section, rows, columns, sortBy) {
  const scatter = section.querySelector(".cloud"), network = section.querySelector(".network");
  const search = section.querySelector("input");
  let matches = rows, pending;
  const redraw = () => {
    if (scatter) drawScatter(scatter, matches);
    if (network) drawNetwork(network, linksOf(matches), { colourOf, directed: data.ordered || !rows[0].items });
  };
  const soon = () => (clearTimeout(pending), (pending = setTimeout(redraw, 120)));
  listing(section, rows, columns, {
    sortBy: sortBy.find((label) => columns.some((column) => column.label === label)),
    words: itemsOf,
    onSearch: (found) => ((matches = found), soon()),
  });
  clearTimeout(pending);
  redraw();
  addEventListener("resize", soon);
  network?.on("plotly_click", ({ points }) => {
    search.value = points[0].customdata;
    search.oninput();
  });
  section.querySelector(".sites")?.append(...sites.map((site) => make("span", {}, dot(siteColour(site)), site)));
}

if (data.rules.length) {
  const then = (rule) =>
    [make("span", { className: rule.negated ? "negated" : "then" }, rule.negated ? "not " : "", ...chips(rule.consequent))];
  const sides = [side("antecedent", "If", (rule) => chips(rule.antecedent)), side("consequent", "Then", then)];
  show(document.getElementById("rules"), data.rules, columnsFor(data.rules, ...sides), ["Lift", "Size"]);
}
if (data.itemsets.length) {
  const columns = columnsFor(data.itemsets, side("items", "Items", (row) => chips(row.items)));
  show(document.getElementById("itemsets"), data.itemsets, columns, ["Utility", "Count", "Size"]);
}
