"use strict";
// The network of items: which links to draw, and where to put their ends.

const LABEL = 20, LETTER = 6.4;  // the most letters in a label, and the pixels that one takes
const shorten = (name) => (name.length > LABEL ? [...name].slice(0, LABEL - 1).join("") + "…" : name);

// Takes links, best first, while there is room for their items.
function chooseLinks(candidates, room) {
  const nodes = new Map(), links = new Map();
  for (const link of candidates) {
    const ends = [link.from, link.to], key = JSON.stringify([...ends].sort());
    if (links.size >= 1.6 * room) break;
    const same = links.get(key);
    if (same) same.mutual ||= same.from.name === link.to && same.negated === link.negated;
    if (same || link.from === link.to) continue;
    if (nodes.size + ends.filter((name) => !nodes.has(name)).length > room) continue;
    for (const name of ends) if (!nodes.has(name)) nodes.set(name, { name, degree: 0 });
    const [from, to] = ends.map((name) => nodes.get(name));
    from.degree++, to.degree++;
    links.set(key, { ...link, from, to });
  }
  return [[...nodes.values()], [...links.values()]];
}

// Stress majorisation: distances on the page approach distances in the graph. Nothing is random.
function place(nodes, links, width, height) {
  const hops = nodes.map((a) => nodes.map((b) => (a === b ? 0 : Infinity)));
  for (const { from, to } of links) {
    const [i, j] = [nodes.indexOf(from), nodes.indexOf(to)];
    hops[i][j] = hops[j][i] = 1;
  }
  for (const k of nodes.keys()) for (const row of hops) for (const j of nodes.keys()) {
    row[j] = Math.min(row[j], row[k] + hops[k][j]);
  }
  const apart = 2.5;  // between items that no path joins
  nodes.forEach((node, i) => Object.assign(node, { x: Math.cos(2.4 * i) * i, y: Math.sin(2.4 * i) * i }));
  for (let step = 0; step < 120; step++) nodes.forEach((a, i) => {
    let x = 0, y = 0, total = 0;
    nodes.forEach((b, j) => {
      if (i === j) return;
      const wanted = Number.isFinite(hops[i][j]) ? hops[i][j] : apart, weight = 1 / wanted ** 2;
      const stretch = wanted / (Math.hypot(a.x - b.x, a.y - b.y) || 1);
      x += weight * (b.x + stretch * (a.x - b.x));
      y += weight * (b.y + stretch * (a.y - b.y));
      total += weight;
    });
    Object.assign(a, { x: x / total, y: y / total });
  });
  for (const [axis, size] of [["x", width], ["y", height]]) {
    const values = nodes.map((node) => node[axis]), low = Math.min(...values), span = Math.max(...values) - low;
    for (const node of nodes) node[axis] = size * (0.08 + 0.84 * (span > 1e-6 ? (node[axis] - low) / span : 0.5));
  }
  // A label goes above or below its node, on the side with fewer links.
  nodes.forEach((a, i) => {
    const pull = nodes.reduce((sum, b, j) => sum + (hops[i][j] === 1 ? b.y - a.y : 0), 0);
    a.side = pull > 0 ? -1 : 1;
  });
  separate(nodes, width, height);
}

// Nudges nodes until their labels neither overlap nor leave the picture.
function separate(nodes, width, height) {
  const reach = (node) => Math.max(14, (shorten(node.name).length * LETTER) / 2 + 4);
  const middle = (node) => node.y + 8 * node.side;
  for (let step = 0; step < 150; step++) for (const a of nodes) {
    for (const b of nodes) {
      const across = reach(a) + reach(b) - Math.abs(a.x - b.x), along = 38 - Math.abs(middle(a) - middle(b));
      if (a === b || across <= 0 || along <= 0) continue;
      const [axis, before] = across < along ? ["x", a.x < b.x] : ["y", middle(a) < middle(b)];
      const push = before ? -1 : 1;
      a[axis] += push, b[axis] -= push;
    }
    a.x = Math.min(Math.max(a.x, reach(a)), width - reach(a));
    a.y = Math.min(Math.max(a.y, 30), height - 30);
  }
}

function drawNetwork(element, candidates, { colourOf, directed }) {
  const width = element.clientWidth, height = element.clientHeight;
  const [nodes, links] = chooseLinks(candidates, Math.max(10, Math.min(24, Math.round(width / 26))));
  place(nodes, links, width, height);
  const size = (node) => 9 + 3 * Math.sqrt(node.degree);
  const strongest = Math.max(...links.map((link) => link.strength));
  const arrows = links.map(({ from, to, strength, mutual, negated }) => ({
    ax: from.x, ay: from.y, x: to.x, y: to.y, axref: "x", ayref: "y", text: "",
    arrowside: !directed ? "none" : mutual ? "end+start" : "end",
    arrowhead: 2, startarrowhead: 2, arrowcolor: negated ? "#b4500f" : "#7d909c", opacity: 0.45,
    arrowwidth: 1 + 1.2 * (strength / strongest || 0),
    standoff: size(to) / 2 + 1, startstandoff: size(from) / 2 + 1,
  }));
  const labels = nodes.map((node) => ({
    x: node.x, y: node.y, yshift: node.side * (size(node) / 2 + 9), text: plain(shorten(node.name)),
    showarrow: false, font: { color: INK }, bgcolor: "rgba(255,255,255,.75)", borderpad: 0,
  }));
  const dots = {
    x: nodes.map((node) => node.x), y: nodes.map((node) => node.y), mode: "markers",
    text: nodes.map((node) => plain(node.name)), customdata: nodes.map((node) => node.name), hoverinfo: "text",
    marker: { size: nodes.map(size), color: nodes.map((node) => colourOf(node.name)), opacity: 1 },
  };
  return draw(element, [dots], {
    annotations: [...arrows, ...labels], margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false, range: [0, width] }, yaxis: { visible: false, range: [0, height] },
  });
}
