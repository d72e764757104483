// What is drawn over a strategy game's board: coordinates, the last move, and health. See report/cell_notes.py.

class BoardMarks {
  static LAST_MOVE = "#f7e04a";
  static HARM = "#ff5a5f";
  static PLATE = "#0c0f16d0";

  // The pen is in the header's units, so a cell is about 100 wide. `pixel` is one pixel of the page in those.
  constructor(pen, header, pixel) {
    Object.assign(this, { pen, header, pixel });
  }

  paint({ lastMove: [arrows, harmed, changed], notes }, highlighted) {
    for (const cell of new Set([...changed, ...arrows.flat()])) this.outline(cell, BoardMarks.LAST_MOVE);
    for (const cell of harmed) this.outline(cell, BoardMarks.HARM);
    for (const cell of highlighted) this.outline(cell, "#fff");
    for (const [from, to] of arrows) this.arrow(this.box(from), this.box(to));
    for (const label of this.header.coordinates) this.coordinate(...label);
    for (const [cell, [, health, share]] of Object.entries(notes)) if (health) this.health(cell, health, share);
  }

  // A hexagon's corners are empty, so marks keep to the square inside it.
  box(cell) {
    const [, left, top, width, height] = this.header.cells[cell];
    const size = height > width ? 0.76 * width : width;
    const [x, y] = [left + width / 2, top + height / 2];
    return { x, y, size, left: x - size / 2, top: y - size / 2 };
  }

  outline(cell, colour) {
    const [{ pen }, { left, top, size }] = [this, this.box(cell)];
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 * this.pixel });
    pen.beginPath();
    pen.roundRect(left + 3, top + 3, size - 6, size - 6, 12);
    pen.stroke();
  }

  arrow(from, to) {
    const { pen } = this;
    const length = Math.hypot(to.x - from.x, to.y - from.y) - 0.35 * to.size;
    pen.save();
    pen.translate(from.x, from.y);
    pen.rotate(Math.atan2(to.y - from.y, to.x - from.x));
    pen.fillStyle = `${BoardMarks.LAST_MOVE}c0`;
    pen.beginPath();
    const side = [[0, 4], [length - 24, 4], [length - 24, 14]];
    for (const [x, y] of [...side, [length, 0], ...side.toReversed().map(([x, y]) => [x, -y])]) pen.lineTo(x, y);
    pen.fill();
    pen.restore();
  }

  coordinate(cell, text, axis) {
    const { left, top, size } = this.box(cell);
    const isRow = axis === "row";
    this.write(text, isRow ? left + 4 : left + size - 4, top + 4, Math.max(20, 8 * this.pixel), isRow ? "left" : "right");
  }

  health(cell, text, share) {
    const [{ pen }, { left, top, size }] = [this, this.box(cell)];
    const [thick, tall] = [Math.max(8, 2 * this.pixel), Math.max(26, 9 * this.pixel)];
    const [full, filled] = [0.6 * size, 0.6 * size * Math.max(share, 0)]; // names are written below this
    pen.fillStyle = BoardMarks.PLATE;
    pen.fillRect(left + 2, top + 0.72 * size - full, thick, full);
    pen.fillStyle = share > 0.5 ? "#5fe08a" : share > 0.25 ? BoardMarks.LAST_MOVE : BoardMarks.HARM;
    pen.fillRect(left + 2, top + 0.72 * size - filled, thick, filled);
    this.write(text, left + size - 3, top + 0.75 * size - tall, tall, "right");
  }

  write(text, x, y, tall, textAlign) {
    const font = `700 ${tall}px system-ui, sans-serif`;
    const outline = { strokeStyle: BoardMarks.PLATE, lineWidth: tall / 4, lineJoin: "round" };
    Object.assign(this.pen, { font, textAlign, textBaseline: "top", fillStyle: "#fff", ...outline });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}
