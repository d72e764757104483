// The Paint tab. It paints a grid of symbols, which the server turns back into text after each stroke.

import { fill, make } from "./dom.js";
import { Field } from "./field.js";
import { oneAtATime, post } from "./server.js";
import { LevelTool } from "./tool.js";

const DIGITS = [...".0123456789"].map((symbol) => ({
  symbol,
  label: symbol === "." ? "as its terrain" : "",
  boxes: [],
}));
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ICON = 56;

export class Paint extends LevelTool {
  cursor = 0;
  marker = make("span", { className: "cursor" });
  hasStrokes = false; // that the draft does not have yet
  shown = null; // the game that the grids are of, as JSON

  constructor(draft, editor) {
    super("paint", draft);
    const { form } = this;
    this.easel = this.root.querySelector(".easel");
    this.palette = this.root.querySelector(".palette");
    form.onsubmit = (event) => event.preventDefault();
    form.layer.onchange = () => (this.showPalette(), this.draw());
    form.columns.onchange = form.rows.onchange = () =>
      form.reportValidity() && this.resize(form.columns.valueAsNumber, form.rows.valueAsNumber);
    form.undo.onclick = () => editor.undo((draft.levels[draft.level] ?? draft.rules).name);
    form.add.onclick = () => this.attempt(() => this.addLevel());
    draft.on("open", () => this.setUsable(false));
  }

  // The file being painted: a level, or the rules where they hold the map themselves.
  get target() {
    return this.draft.levels[this.level] ?? this.draft.rules;
  }

  get grid() {
    return this.grids.get(this.form.layer.value);
  }

  get brushes() {
    return this.form.layer.value ? DIGITS : this.canvas.palette;
  }

  async render() {
    const { draft, form } = this;
    const asked = JSON.stringify(draft.atLevel);
    if (asked === this.shown) return;
    const canvas = await post("canvas", draft.atLevel).catch((error) => {
      this.setUsable(false);
      throw error;
    });
    if (this.hasStrokes || asked !== JSON.stringify(draft.atLevel)) return;
    if (draft.language === "vgdl" && !draft.levels.length)
      return draft.addLevel(canvas.rows.map((row) => `${row}\n`).join(""));
    Object.assign(this, { canvas, shown: asked, level: draft.level });
    this.brushOf = new Map(canvas.palette.map((brush) => [brush.symbol, brush]));
    this.grids = new Map(
      Object.entries({ "": canvas.rows, ...canvas.layers }).map(([name, rows]) => [name, rows.map((row) => [...row])]),
    );
    const layers = [...this.grids.keys()].map((name) => [name, name || "the map"]);
    fill(form.layer, layers).parentNode.hidden = layers.length === 1;
    [form.columns.value, form.rows.value] = [this.grid[0].length, this.grid.length];
    this.cursor = Math.min(this.cursor, canvas.cells.length - 1);
    this.setUsable(true);
    this.showBoard();
    this.showPalette();
    this.draw();
  }

  setUsable(isUsable) {
    this.easel.hidden = !isUsable;
    for (const name of ["layer", "columns", "rows", "add"]) this.form[name].disabled = !isUsable;
    if (!isUsable) [this.shown, this.form.columns.value, this.form.rows.value] = [null, "", ""];
  }

  showBoard() {
    const screen = this.easel.querySelector(".screen");
    const hadFocus = screen.contains(document.activeElement);
    const { scrollLeft = 0, scrollTop = 0 } = screen.querySelector(".stage") ?? {};
    this.board = new Board(screen, this.canvas.header);
    this.board.learn(this.canvas);
    this.field = new Field(this.board, this.canvas.cells);
    const surface = Object.assign(this.field.root, { tabIndex: 0, role: "application", ariaLabel: "The level" });
    this.board.status.role = "status";
    surface.parentNode.scrollTo(scrollLeft, scrollTop);
    surface.onpointerdown = surface.onpointermove = (event) => this.onPointer(event);
    surface.onlostpointercapture = () => this.write();
    surface.onkeydown = (event) => this.onKey(event);
    if (hadFocus) surface.focus({ preventScroll: true });
  }

  onPointer(event) {
    const { field } = this;
    if (event.type === "pointerdown") field.root.setPointerCapture(event.pointerId);
    const isPainting = event.buttons === 1 && field.root.hasPointerCapture(event.pointerId);
    const from = isPainting && event.type === "pointermove" ? this.pointer : event;
    this.pointer = event;
    for (const cell of field.cellsAlong(from, event)) {
      this.cursor = cell;
      if (isPainting) this.dab(this.brush);
    }
    if (isPainting) this.draw();
    else this.showCursor();
  }

  showPalette() {
    const { brushes, board } = this;
    if (!brushes.some(({ symbol }) => symbol === this.brush))
      this.brush = (brushes.slice(1).find(({ boxes }) => boxes.length) ?? brushes[0]).symbol;
    const hadFocus = this.palette.contains(document.activeElement);
    const choice = ({ symbol, label, boxes }) => {
      const icon = make("canvas", { width: ICON, height: ICON, hidden: !boxes.length });
      for (const [glyph] of boxes) icon.getContext("2d").drawImage(board.stamp(glyph, ICON, ICON), 0, 0);
      const input = make("input", {
        type: "radio",
        name: "brush",
        checked: symbol === this.brush,
        onchange: () => (this.brush = symbol),
      });
      return make("label", {}, input, icon, make("kbd", {}, symbol.replace(" ", "␣")), label);
    };
    this.palette.replaceChildren(...brushes.map(choice));
    if (hadFocus) this.palette.querySelector(":checked").focus();
  }

  draw() {
    const { cells } = this.canvas;
    const [symbols, shown] = [this.grids.get("").flat(), this.grid.flat()];
    const [boxes, letters] = [[], []];
    cells.forEach((cell, index) => {
      const brush = this.brushOf.get(symbols[index]);
      const [right, down] = [cell[1] - cells[0][1], cell[2] - cells[0][2]];
      if (brush?.onCell) boxes.push(cell);
      for (const [glyph, x, y, ...size] of brush?.boxes ?? []) boxes.push([glyph, x + right, y + down, ...size]);
      const needsLetter = this.form.layer.value
        ? brush?.onCell
        : !brush?.boxes.length && !" ._".includes(symbols[index]);
      if (needsLetter) letters.push(this.field.place(make("span", { className: "letter" }, shown[index]), index));
    });
    this.board.show({ ...Board.EMPTY, boxes });
    this.field.layer.replaceChildren(...letters, this.marker);
    this.showCursor();
  }

  showCursor() {
    const [column, row] = this.position;
    const symbol = this.grid[row]?.[column];
    const what = this.form.layer.value ? symbol : (this.brushOf.get(symbol)?.label ?? "not mapped");
    this.board.status.textContent = `Column ${column + 1}, row ${row + 1}: ${what}`;
    this.field.place(this.marker, this.cursor);
  }

  get position() {
    const columns = this.grid[0].length;
    return [this.cursor % columns, Math.floor(this.cursor / columns)];
  }

  onKey(event) {
    const { grid } = this;
    const [column, row] = this.position;
    if (event.ctrlKey || event.metaKey) return event.key === "z" && this.form.undo.click();
    if (STEPS[event.key]) {
      const [right, down] = STEPS[event.key];
      if (grid[row + down]?.[column + right]) this.cursor += down * grid[0].length + right;
    } else if ([" ", "Enter"].includes(event.key)) {
      this.dab(this.brush);
    } else if (this.brushes.some(({ symbol }) => symbol === event.key)) {
      this.dab(event.key);
    } else {
      return;
    }
    event.preventDefault();
    this.draw();
    this.marker.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.write();
  }

  dab(symbol) {
    const [column, row] = this.position;
    this.hasStrokes ||= this.grid[row][column] !== symbol;
    this.grid[row][column] = symbol;
  }

  // Rows and columns come and go at the bottom and on the right.
  resize(columns, rows) {
    if (!columns || !rows) return;
    for (const [name, grid] of this.grids) {
      const blank = (name ? DIGITS : this.canvas.palette)[0].symbol;
      this.grids.set(
        name,
        Array.from({ length: rows }, (_, y) => Array.from({ length: columns }, (_, x) => grid[y]?.[x] ?? blank)),
      );
    }
    this.hasStrokes = true;
    this.shown = null;
    this.write();
  }

  get drawing() {
    const { "": rows, ...layers } = Object.fromEntries(
      [...this.grids].map(([name, grid]) => [name, grid.map((row) => row.join(""))]),
    );
    return { rows, layers };
  }

  write = oneAtATime(async () => {
    if (!this.hasStrokes) return;
    const { target, drawing, draft } = this;
    const request = { draft: draft.atLevel, drawing, own_map: target === draft.rules };
    await this.attempt(async () => {
      const text = await post("canvas/text", request).finally(() => {
        this.hasStrokes = JSON.stringify(drawing) !== JSON.stringify(this.drawing);
      });
      const isUpToDate = this.shown === JSON.stringify(draft.atLevel);
      if (draft.files.includes(target)) draft.edit(target.name, text);
      if (isUpToDate) this.shown = JSON.stringify(draft.atLevel); // what was painted need not be fetched
    });
  });

  async addLevel() {
    const { draft } = this;
    const text = await post("canvas/text", { draft: draft.atLevel, drawing: this.drawing, own_map: false });
    if (!draft.levels.length) draft.addLevel(text); // levels replace the rules' own map, so that becomes the first
    draft.addLevel(text);
    draft.chooseLevel(draft.levels.length - 1);
  }
}
