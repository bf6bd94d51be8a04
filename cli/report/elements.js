// The page's building blocks. Text from the log enters it only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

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
