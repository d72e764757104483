// The Parameters tab: the game's numbers in tables. A new value is written into the text.

import { make } from "./dom.js";
import { post } from "./server.js";
import { Tool } from "./tool.js";

export class Parameters extends Tool {
  inputs = new Map(); // by parameter name
  writing = Promise.resolve();

  constructor(draft) {
    super("parameters", draft);
    this.tables = this.root.querySelector(".tables");
    draft.on("open", () => {
      this.layout = null;
      this.tables.replaceChildren();
    });
  }

  async render() {
    const parameters = await post("parameters", this.draft);
    const layout = JSON.stringify(parameters.map(({ name, range, sheet }) => [name, range, sheet]));
    if (layout !== this.layout) {
      this.layout = layout;
      this.inputs.clear();
      const tables = group(parameters).map((table) => this.table(table));
      this.tables.replaceChildren(make("p", { className: "about" }, explain(parameters)), ...tables);
    }
    for (const { name, value } of parameters) {
      const input = this.inputs.get(name);
      const isBeingTyped = input === document.activeElement && input.value !== input.defaultValue;
      input.defaultValue = value;
      if (!isBeingTyped) Object.assign(input, { value, ariaInvalid: false });
    }
  }

  table({ columns, rows }) {
    const heading = (scope) => (text) => make("th", { scope }, text);
    const row = ([owner, cells]) =>
      make("tr", {}, heading("row")(owner || "Game"), ...[...columns].map((column) => this.cell(cells.get(column))));
    const head = make("thead", {}, make("tr", {}, make("td"), ...[...columns].map(heading("col"))));
    return make(
      "div",
      { className: "panel scrolls" },
      make("table", {}, head, make("tbody", {}, ...[...rows].map(row))),
    );
  }

  cell(parameter) {
    if (!parameter) return make("td");
    const { name, range, sheet } = parameter;
    const input = make("input", { ariaLabel: name, spellcheck: false, readOnly: Boolean(sheet), title: sheet ?? "" });
    // One after another, since each starts from the text that the one before has left.
    input.onchange = () => (this.writing = this.writing.then(() => this.attempt(() => this.write(name, input))));
    this.inputs.set(name, input);
    return make("td", {}, input, make("span", { className: "interval" }, range.join(" to ")));
  }

  async write(name, input) {
    const { draft } = this;
    const before = JSON.stringify(draft);
    input.ariaInvalid = true;
    const text = await post("parameters/set", { draft, name, value: input.value.trim() });
    if (before !== JSON.stringify(draft)) throw new Error("The rules changed meanwhile. Enter the value again.");
    input.ariaInvalid = false;
    draft.edit(draft.rules.name, text);
  }
}

function explain(parameters) {
  if (!parameters.length) return "This game has no parameters.";
  const sheets = [...new Set(parameters.map(({ sheet }) => sheet).filter(Boolean))];
  const sentences = [
    parameters.some(({ sheet }) => !sheet) && "A new value is written into the rules.",
    sheets.length && `Those in dashed boxes are read from ${sheets.join(" and ")}: edit them there, and come back.`,
    parameters.some(({ range }) => range.length) && "Under a value is the range that Balance may search.",
  ];
  return sentences.filter(Boolean).join(" ");
}

// "Archer.health" goes in the row Archer and the column health. Rows that share a column share a table.
function group(parameters) {
  const split = (name) => name.match(/^(?:(.*)\.)?(.*)$/).slice(1);
  const tables = [];
  for (const [owner, own] of Map.groupBy(parameters, ({ name }) => split(name)[0] ?? "")) {
    const cells = new Map(own.map((parameter) => [split(parameter.name)[1], parameter]));
    let table = tables.find(({ columns }) => [...cells.keys()].some((column) => columns.has(column)));
    if (!table) tables.push((table = { columns: new Set(), rows: new Map() }));
    table.rows.set(owner, cells);
    for (const column of cells.keys()) table.columns.add(column);
  }
  return tables;
}
