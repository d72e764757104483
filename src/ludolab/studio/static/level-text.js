// A level as a view of its file's text. It finds each cell in the text, and changes only the characters
// that it must, so comments and spacing stay. It needs no server, so a stroke is in the draft at once.
//
// It finds the same rows as ludolab's own readers of levels and maps. A test compares the two.

const MAP_HEADING = /^\s*map\s*(#.*)?$/;
const LAYER_HEADING = /^\s*(\w+):\s*$/;
const BOARD = /^(\s*board\s+(square|hex))(?:\s+(\d+)\s+by\s+(\d+))?/m;
const SYMBOLS = ""; // the name of the layer that holds the symbols. The other layers hold digits.

const indentOf = (line) => line.match(/^\s*/)[0];
const depthOf = (line) => indentOf(line).replaceAll("\t", "    ").length;
const range = (start, end) => Array.from({ length: Math.max(0, end - start) }, (_, index) => start + index);

// Subclasses set `layers` (for each layer, the indices of its lines) and `columns`, and say how a line holds cells.
class LevelText {
  constructor(text) {
    this.lines = text.split("\n");
  }

  get rows() {
    return this.layers.get(SYMBOLS).length;
  }

  // A layer's symbols, row by row. A short row has fewer of them.
  grid(layer = SYMBOLS) {
    return (this.layers.get(layer) ?? []).map((index) => this.cells(this.lines[index]));
  }

  symbolAt(layer, column, row) {
    return this.cells(this.lines[this.layers.get(layer)?.[row]] ?? "")[column] ?? this.blank;
  }

  // The text with a symbol in each of some [column, row] cells.
  painted(layer, cells, symbol) {
    const lines = [...this.lines];
    for (const [column, row] of cells) {
      const index = this.layers.get(layer)?.[row];
      if (index === undefined || column >= this.columns || this.symbolAt(layer, column, row) === symbol) continue;
      lines[index] = this.withCell(lines[index], column, symbol);
    }
    return lines.join("\n");
  }

  // The text with the size and the cells of an earlier version of this level.
  withCellsOf(earlier) {
    const { columns, rows } = earlier;
    const read = (text) => new this.constructor(text, this.isPythonDialect);
    let text = columns === this.columns && rows === this.rows ? this.lines.join("\n") : this.resized(columns, rows);
    const cells = range(0, columns * rows).map((cell) => [cell % columns, Math.floor(cell / columns)]);
    for (const layer of earlier.layers.keys()) {
      for (const [symbol, own] of Map.groupBy(cells, (cell) => earlier.symbolAt(layer, ...cell)))
        text = read(text).painted(layer, own, symbol);
    }
    return text;
  }

  // The text with rows and columns added or removed, at the bottom and on the right.
  resized(columns, rows) {
    const replacements = this.lines.map((line) => [line]);
    for (const indices of this.layers.values()) {
      indices.forEach((index, row) => {
        const line = this.lines[index];
        replacements[index] = row >= rows ? [] : [columns === this.columns ? line : this.withWidth(line, columns)];
      });
      const lines = indices.map((index) => this.lines[index]);
      replacements[indices.at(-1)]?.push(...range(indices.length, rows).map((row) => this.newRow(lines, row, columns)));
    }
    return replacements.flat().join("\n") + (this.lines.at(-1) ? "\n" : ""); // an empty last row needs its line break
  }
}

// A VGDL level, in which every character is a cell.
export class ArcadeLevel extends LevelText {
  blank = " ";

  // In GVGAI the first row sets the width, and an empty line is a row. The Python dialects differ in both.
  constructor(text, isPythonDialect = false) {
    super(text);
    this.isPythonDialect = isPythonDialect;
    const { lines } = this;
    const all = range(0, lines.length - text.endsWith("\n")).filter((index) => !lines[index].startsWith("```"));
    const first = all.find((index) => lines[index]);
    this.layers = new Map([[SYMBOLS, all.filter((index) => (isPythonDialect ? lines[index] : index >= first))]]);
    const measured = this.layers.get(SYMBOLS).slice(0, isPythonDialect ? Infinity : 1);
    this.columns = Math.max(0, ...measured.map((index) => this.cells(lines[index]).length));
  }

  cells(line) {
    return [...line];
  }

  withCell(line, column, symbol) {
    return Array.from(Object.assign([...line], { [column]: symbol }), (cell) => cell ?? " ").join("");
  }

  withWidth(line, columns) {
    return [...(line + " ".repeat(columns))].slice(0, columns).join("");
  }

  newRow(lines, row, columns) {
    return " ".repeat(columns);
  }

  get asLevelFile() {
    return this.lines.join("\n");
  }
}

// An SGDL map in a level file. Spaces mean nothing, and a heading such as "ore:" starts a layer.
export class StrategyLevel extends LevelText {
  blank = ".";

  constructor(text) {
    super(text);
    this.layers = new Map([[SYMBOLS, []]]);
    let layer = SYMBOLS;
    for (const index of this.findMap()) {
      const heading = this.lines[index].match(LAYER_HEADING);
      if (heading) this.layers.set((layer = heading[1]), []);
      else this.layers.get(layer).push(index);
    }
    this.columns = this.grid()[0]?.length ?? 0;
  }

  // The indices of the lines that hold rows and layer headings.
  findMap() {
    return range(0, this.lines.length).filter((index) => this.lines[index].trim());
  }

  cells(line) {
    return line.match(/\S/gu) ?? [];
  }

  withCell(line, column, symbol) {
    let count = 0;
    return line.replace(/\S/gu, (old) => (count++ === column ? symbol : old));
  }

  withWidth(line, columns) {
    const kept = line.match(new RegExp(`^(\\s*\\S){0,${columns}}`, "u"))[0];
    const gap = /^\S\S+$/u.test(line.trim()) ? "" : " ";
    return kept + (gap + this.blank).repeat(columns - this.cells(kept).length);
  }

  // It copies the spacing of an earlier row. The rows of a hex map are indented in turn.
  newRow(lines, row, columns) {
    return this.withWidth(lines[row % 2] ?? lines[0], columns).replace(/\S/gu, this.blank);
  }

  get asLevelFile() {
    const lines = this.findMap().map((index) => this.lines[index]);
    const margin = Math.min(...lines.map((line) => indentOf(line).length));
    return lines.map((line) => `${LAYER_HEADING.test(line) ? "\n" : ""}${line.slice(margin)}\n`).join("");
  }
}

// The map inside SGDL rules. If the rules give only the board's size, it is a blank map at their end.
export class OwnMap extends StrategyLevel {
  static isIn = (rules) => rules.split("\n").some((line) => MAP_HEADING.test(line));

  constructor(rules) {
    const [, , tiling, columns, rows] = rules.match(BOARD) ?? [];
    const blankRow = (row) => `    ${tiling === "hex" && row % 2 ? " " : ""}${". ".repeat(columns).trim()}\n`;
    const isBlank = !OwnMap.isIn(rules) && rows <= 1000 && columns <= 1000;
    super(isBlank ? `${rules.trimEnd()}\n\nmap\n${range(0, rows).map(blankRow).join("")}` : rules);
    this.rules = rules;
  }

  // The rows are indented under the heading. A comment among them is not.
  findMap() {
    const { lines } = this;
    const heading = lines.findIndex((line) => MAP_HEADING.test(line));
    const found = [];
    for (let index = heading + 1; heading >= 0 && index < lines.length; index++) {
      const line = lines[index].trim();
      if (line && depthOf(lines[index]) > depthOf(lines[heading])) found.push(index);
      else if (line && !line.startsWith("#")) break;
    }
    return found;
  }

  painted(...stroke) {
    const text = super.painted(...stroke);
    return text === this.lines.join("\n") ? this.rules : text;
  }

  // If the board's line gives a size, that must agree with the map.
  resized(columns, rows) {
    const withSize = (line, start, tiling, size) => (size ? `${start} ${columns} by ${rows}` : line);
    return super.resized(columns, rows).replace(BOARD, withSize);
  }

  // The rules with a comment in place of the map.
  get rulesWithoutMap() {
    if (!OwnMap.isIn(this.rules)) return this.rules;
    const rows = new Set(this.findMap());
    const note = (line, comment) => `${indentOf(line)}# The map is now level 0. ${comment ?? ""}`.trimEnd();
    const others = this.lines.filter((_, index) => !rows.has(index));
    return others.map((line) => line.replace(MAP_HEADING, note)).join("\n");
  }
}
