// The Paint tab. It holds no copy of the level: it draws the draft's text, and each stroke edits that text.
// The server gives only the pictures of the symbols and the shape of the board.

import { post } from "./api.js";
import { BoardOverlay } from "./board-overlay.js";
import { fill, make } from "./dom.js";
import { ArcadeLevel, OwnMap, StrategyLevel } from "./level-text.js";
import { PaintHistory } from "./paint-history.js";
import { LevelTab } from "./tab.js";

const DIGITS = [...".0123456789"].map((symbol) => ({
  symbol,
  label: symbol === "." ? "as its terrain" : "",
  boxes: [],
}));
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ICON_PIXELS = 56;

export class Paint extends LevelTab {
  canvas = null; // from the server: { header, glyphs, cells, palette, columns, rows, pythonDialect }
  cursor = 0;
  marker = make("span", { className: "cursor" });

  constructor(draft) {
    super("paint", draft);
    const { form } = this;
    this.painter = this.root.querySelector(".painter");
    this.palette = this.root.querySelector(".palette");
    form.onsubmit = (event) => event.preventDefault();
    form.layer.onchange = () => (this.showPalette(), this.draw());
    for (const side of ["columns", "rows"]) form[side].onchange = () => this.resize(side);
    this.history = new PaintHistory(draft, (file) => this.levelIn(file));
    form.undo.onclick = () => this.history.undo();
    form.delete.onclick = () => this.history.removeLevel(this.file);
    form.add.onclick = () => {
      this.history.addLevel(this.level.asLevelFile);
      draft.chooseLevel(draft.levels.length - 1);
    };
    draft.on("open", () => this.setCanvas(null));
    for (const event of ["change", "level"]) draft.on(event, () => this.root.offsetParent && this.draw());
  }

  // The file being painted: a level, or the rules if they hold the map themselves.
  get file() {
    return this.draft.levels[this.draft.level] ?? this.draft.rules;
  }

  get level() {
    return this.levelIn(this.file);
  }

  levelIn(file) {
    const { draft } = this;
    const isRules = file === draft.rules;
    if (draft.language === "vgdl") return new ArcadeLevel(isRules ? "" : file.text, this.canvas?.pythonDialect);
    return new (isRules ? OwnMap : StrategyLevel)(file.text);
  }

  get brushes() {
    return this.form.layer.value ? DIGITS : this.canvas.palette;
  }

  // A stroke changes neither the brushes nor the shape of the board, so it needs no new canvas.
  get version() {
    const { columns, rows } = this.level;
    const { digests, level, check } = this.draft;
    return JSON.stringify([digests?.rules, level, columns, rows, check?.ok]);
  }

  // The tab is not drawn while it is hidden, so it catches up here.
  show() {
    this.draw();
    super.show();
  }

  async render() {
    const { draft } = this;
    const { key } = draft;
    const canvas = await post("canvas", draft.atLevel).catch((error) => {
      // Painting needs no server and no valid rules, so the old canvas serves for as long as it fits.
      const { columns, rows } = this.level;
      if (columns !== this.canvas?.columns || rows !== this.canvas?.rows) this.setCanvas(null);
      throw error;
    });
    if (key !== draft.key) return;
    if (draft.language === "vgdl" && !draft.levels.length)
      draft.addLevel(`${"w".repeat(canvas.columns)}\n`.repeat(canvas.rows));
    if (JSON.stringify(canvas) !== this.canvasJson) this.setCanvas(canvas);
  }

  setCanvas(canvas) {
    Object.assign(this, { canvas, canvasJson: JSON.stringify(canvas) });
    this.painter.hidden = !canvas;
    if (canvas) {
      this.brushOf = new Map(canvas.palette.map((brush) => [brush.symbol, brush]));
      this.cursor = Math.min(this.cursor, canvas.cells.length - 1);
      this.showBoard();
      this.showPalette();
    }
    this.draw();
  }

  async goTo(cell) {
    await this.update();
    if (!this.canvas) return;
    this.cursor = cell;
    this.showCursor();
    this.overlay.root.focus();
  }

  showBoard() {
    const screen = this.painter.querySelector(".screen");
    const hadFocus = screen.contains(document.activeElement);
    const { scrollLeft = 0, scrollTop = 0 } = screen.querySelector(".stage") ?? {};
    this.board = new Board(screen, this.canvas.header);
    this.board.learn(this.canvas);
    this.overlay = new BoardOverlay(this.board, this.canvas.cells);
    const surface = Object.assign(this.overlay.root, { tabIndex: 0, role: "application", ariaLabel: "The level" });
    this.board.status.role = "status";
    surface.parentNode.scrollTo(scrollLeft, scrollTop);
    surface.onpointerdown = surface.onpointermove = (event) => this.onPointer(event);
    surface.onkeydown = (event) => this.onKey(event);
    if (hadFocus) surface.focus({ preventScroll: true });
  }

  showPalette() {
    const { brushes, board } = this;
    if (!brushes.some(({ symbol }) => symbol === this.brush))
      this.brush = (brushes.slice(1).find(({ boxes }) => boxes.length) ?? brushes[0]).symbol;
    const hadFocus = this.palette.contains(document.activeElement);
    const choice = ({ symbol, label, boxes }) => {
      const icon = make("canvas", { width: ICON_PIXELS, height: ICON_PIXELS, hidden: !boxes.length });
      for (const [glyph] of boxes) icon.getContext("2d").drawImage(board.stamp(glyph, ICON_PIXELS, ICON_PIXELS), 0, 0);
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

  showOptions(level) {
    const { form } = this;
    const layer = form.layer.value;
    const layers = [...level.layers.keys()].map((name) => [name, name || "the map"]);
    fill(form.layer, layers).parentNode.hidden = layers.length === 1;
    if (this.canvas && layer !== form.layer.value) this.showPalette();
    for (const name of ["columns", "rows", "add"]) form[name].disabled = !level.rows;
    form.delete.disabled = this.draft.levels.length < 2; // a game needs one
    // A box is left alone unless its own side has changed, since the user may be typing in it.
    for (const side of ["columns", "rows"]) {
      const size = `${level[side] || ""}`;
      if (form[side].defaultValue !== size) Object.assign(form[side], { defaultValue: size, value: size });
    }
  }

  draw() {
    const { level, canvas } = this;
    this.showOptions(level);
    if (!canvas) return;
    const layer = this.form.layer.value;
    const [symbols, shown] = [level.grid(), level.grid(layer)];
    const [boxes, letters] = [[], []];
    canvas.cells.forEach((cell, index) => {
      const [column, row] = this.positionOf(index);
      const symbol = symbols[row]?.[column] ?? level.blank;
      const brush = this.brushOf.get(symbol);
      const [right, down] = [cell[1] - canvas.cells[0][1], cell[2] - canvas.cells[0][2]];
      if (brush?.onCell) boxes.push(cell);
      for (const [glyph, x, y, ...size] of brush?.boxes ?? []) boxes.push([glyph, x + right, y + down, ...size]);
      if (layer ? brush?.onCell : !brush?.boxes.length && !" ._".includes(symbol))
        letters.push(this.overlay.place(make("span", { className: "letter" }, shown[row]?.[column] ?? ""), index));
    });
    this.board.show({ ...Board.EMPTY, boxes });
    this.overlay.layer.replaceChildren(...letters, this.marker);
    this.showCursor();
  }

  showCursor() {
    const { level } = this;
    const layer = this.form.layer.value;
    const [column, row] = this.positionOf(this.cursor);
    const symbol = level.symbolAt(layer, column, row);
    const what = layer ? symbol : (this.brushOf.get(symbol)?.label ?? "not mapped");
    this.board.status.textContent = `Column ${column + 1}, row ${row + 1}: ${what}`;
    this.overlay.place(this.marker, this.cursor);
  }

  positionOf(cell) {
    return [cell % this.canvas.columns, Math.floor(cell / this.canvas.columns)];
  }

  onPointer(event) {
    const { overlay } = this;
    if (event.type === "pointerdown") {
      overlay.root.setPointerCapture(event.pointerId);
      this.strokeHasPainted = false;
    }
    const isPainting = event.buttons === 1 && overlay.root.hasPointerCapture(event.pointerId);
    const cells = overlay.cellsAlong(isPainting && event.type === "pointermove" ? this.pointer : event, event);
    this.pointer = event;
    this.cursor = cells.at(-1);
    if (isPainting && this.paint(cells, this.brush, this.strokeHasPainted)) this.strokeHasPainted = true;
    this.showCursor();
  }

  onKey(event) {
    if (event.ctrlKey || event.metaKey) return event.key === "z" && this.form.undo.click();
    if (STEPS[event.key]) {
      const { columns, rows } = this.canvas;
      const [column, row] = this.positionOf(this.cursor).map((place, axis) => place + STEPS[event.key][axis]);
      if (column >= 0 && column < columns && row >= 0 && row < rows) this.cursor = row * columns + column;
    } else if ([" ", "Enter"].includes(event.key)) {
      this.paint([this.cursor], this.brush);
    } else if (this.brushes.some(({ symbol }) => symbol === event.key)) {
      this.paint([this.cursor], event.key);
    } else {
      return;
    }
    event.preventDefault();
    this.showCursor();
    this.marker.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // Returns whether the text has changed.
  paint(cells, symbol, joinsUndo = false) {
    const { text } = this.file;
    const positions = cells.map((cell) => this.positionOf(cell));
    const painted = this.level.painted(this.form.layer.value, positions, symbol);
    this.history.edit(this.file, painted, joinsUndo);
    return painted !== text;
  }

  resize(side) {
    const { level } = this;
    const box = this.form[side];
    if (!box.reportValidity()) return;
    if (!box.value) return (box.value = box.defaultValue);
    const { columns, rows } = { columns: level.columns, rows: level.rows, [side]: box.valueAsNumber };
    this.history.edit(this.file, level.resized(columns, rows));
  }
}
