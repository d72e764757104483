// The Parameters tab: the game's numbers in tables. What is typed in a box is in the draft at once, and is
// written into the rules when the box is left or the game is saved.

import { post } from "./api.js";
import { make } from "./dom.js";
import { Tab } from "./tab.js";

export class Parameters extends Tab {
  inputs = new Map(); // by parameter name. An input's defaultValue is the value in the rules.

  constructor(draft) {
    super("parameters", draft);
    this.tables = this.root.querySelector(".tables");
    draft.on("open", () => {
      this.layout = null;
      this.inputs.clear();
      this.tables.replaceChildren();
    });
    // Values may be left over from before a reload, or from while the server was down.
    draft.on("checked", () => {
      const hasLeftovers = Object.keys(draft.typedValues).length && !this.tables.contains(document.activeElement);
      if (hasLeftovers && draft.check.ok && document.hasFocus()) this.write();
    });
    draft.on("refused", () => this.showValues());
  }

  async render() {
    const asked = JSON.stringify(this.draft);
    const parameters = await post("parameters", this.draft);
    if (asked !== JSON.stringify(this.draft)) return (this.renderedVersion = null); // the next check renders it
    const layout = JSON.stringify(parameters.map(({ name, range, sheet }) => [name, range, sheet]));
    if (layout !== this.layout) {
      this.layout = layout;
      this.inputs.clear();
      const tables = group(parameters).map((table) => this.table(table));
      this.tables.replaceChildren(make("p", { className: "about" }, explain(parameters)), ...tables);
    }
    for (const { name, value } of parameters) this.inputs.get(name).defaultValue = value;
    this.showValues();
  }

  async goTo(name) {
    await this.update();
    this.inputs.get(name)?.focus();
  }

  showValues() {
    for (const [name, input] of this.inputs) {
      const value = this.draft.typedValues[name] ?? input.defaultValue;
      if (input.value !== value) input.value = value;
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
    input.oninput = () => this.draft.typeValue(name, input.value);
    input.onchange = input.onblur = () => name in this.draft.typedValues && this.write();
    this.inputs.set(name, input);
    return make("td", {}, input, make("span", { className: "interval" }, range.join(" to ")));
  }

  write() {
    return this.attempt(() => this.draft.writeTypedValues());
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
