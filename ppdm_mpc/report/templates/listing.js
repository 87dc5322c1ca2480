"use strict";
// A table to search, sort and page through. Users' text only ever enters it as text nodes.

const PAGE = 12;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A column has a label, cell(row) for its content, and key(row) to sort by.
function listing(section, rows, columns, { sortBy, words, onSearch = () => {} }) {
  const search = section.querySelector("input");
  const [back, forward] = section.querySelectorAll(".pager button");
  const body = make("tbody");
  const texts = new Map(rows.map((row) => [row, words(row).join("\n").toLowerCase()]));
  let column = columns.find((c) => c.label === sortBy), descending = true, page = 0, matches = rows;

  const headings = columns.map((c) => {
    const onclick = () => {
      descending = c === column ? !descending : Boolean(c.numeric);
      column = c;
      sort();
    };
    const className = c.numeric ? "number" : "";
    return make("th", { className, scope: "col", title: c.help ?? "" }, make("button", { onclick }, c.label));
  });

  function sort() {
    const sign = descending ? -1 : 1;
    const order = column.numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const keyed = matches.map((row) => [column.key(row), row]);
    keyed.sort(([a], [b]) => (a === null) - (b === null) || sign * order(a, b));
    matches = keyed.map(([, row]) => row);
    headings.forEach((heading, i) => {
      heading.ariaSort = columns[i] !== column ? null : descending ? "descending" : "ascending";
    });
    show(0);
  }

  function show(number) {
    page = number;
    const start = page * PAGE, visible = matches.slice(start, start + PAGE);
    const cell = (row, c) => {
      const element = make("td", { className: c.numeric ? "number" : "" }, ...c.cell(row));
      element.dataset.label = c.label;
      return element;
    };
    body.replaceChildren(...visible.map((row) => make("tr", {}, ...columns.map((c) => cell(row, c)))));
    section.querySelector("output").value = visible.length
      ? `${start + 1}–${start + visible.length} of ${matches.length.toLocaleString("en")}`
      : "Nothing here matches the search.";
    back.disabled = page === 0;
    forward.disabled = start + PAGE >= matches.length;
  }

  function filter() {
    const terms = search.value.toLowerCase().split(/\s+/);
    matches = rows.filter((row) => terms.every((term) => texts.get(row).includes(term)));
    sort();
    onSearch(matches);
  }

  back.onclick = () => show(page - 1);
  forward.onclick = () => show(page + 1);
  search.oninput = filter;
  section.querySelector("table").append(make("thead", {}, make("tr", {}, ...headings)), body);
  filter();
}
