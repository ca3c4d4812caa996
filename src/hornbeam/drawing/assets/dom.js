// Making elements. Strings go in as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (text) => element("p", { className: "note" }, text);

/** A table from page_tables.py, which sorts by any column. `decorate` may change each row. */
function tableOf({ columns, numeric, rows }, decorate) {
  const classOf = (j, text = "") => (numeric[j] ? "number" : text.length > 24 ? "long" : "");
  const lines = rows.map((cells, i) => {
    const line = element("tr", {}, ...cells.map((text, j) => element("td", { className: classOf(j, text) }, text)));
    decorate(line, cells, i);
    return { line, cells };
  });
  const body = element("tbody", {}, ...lines.map(({ line }) => line));
  const heads = columns.map((name, j) =>
    element("th", { scope: "col", className: classOf(j) }, element("button", { onclick: () => sortBy(j) }, name)),
  );

  function sortBy(j) {
    const sign = heads[j].ariaSort === "descending" ? 1 : -1;
    heads.forEach((head, k) => (head.ariaSort = k !== j ? null : sign > 0 ? "ascending" : "descending"));
    const size = (text) => (text ? parseFloat(text.replace(/[,~]/g, "").replace("<0.0001", "0.00005").replace(">99", "99.6")) : NaN);
    const compare = (a, b) => (!a || !b ? !a - !b : sign * (size(a) - size(b) || a.localeCompare(b)));
    body.append(...[...lines].sort((a, b) => compare(a.cells[j], b.cells[j])).map(({ line }) => line));
  }

  return element("div", { className: "scroller" }, element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body));
}
