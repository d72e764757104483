// A layer over a Board's canvas, for things to click on its cells.

import { make } from "./dom.js";

export class Field {
  constructor(board, cells) {
    const { width, height, cell } = board.header;
    this.header = board.header;
    this.cells = cells;
    this.root = make("div", { className: "field" });
    this.root.style.setProperty("--ratio", width / height || 1);
    this.root.style.setProperty("--columns", width / cell / board.zoom);
    this.layer = make("div", { className: "layer" });
    board.canvas.style.width = "100%";
    board.canvas.replaceWith(make("div", { className: "stage", hidden: !width }, this.root));
    this.root.append(board.canvas, this.layer);
  }

  // Puts an element over a cell, and returns it.
  place(element, cell) {
    const [, left, top, width, height] = this.cells[cell];
    const [across, down] = [100 / this.header.width, 100 / this.header.height];
    Object.assign(element.style, {
      left: `${left * across}%`,
      top: `${top * down}%`,
      width: `${width * across}%`,
      height: `${height * down}%`,
    });
    return element;
  }

  // The cell whose centre is nearest to a pointer, which is right for squares and hexagons alike.
  cellAt({ clientX, clientY }) {
    const frame = this.root.getBoundingClientRect();
    const scale = this.header.width / frame.width;
    const [x, y] = [(clientX - frame.left) * scale, (clientY - frame.top) * scale];
    const distances = this.cells.map(([, left, top, width, height]) =>
      Math.hypot(left + width / 2 - x, top + height / 2 - y),
    );
    return distances.indexOf(Math.min(...distances));
  }
}
