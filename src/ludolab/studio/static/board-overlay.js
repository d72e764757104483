// A layer over a Board's canvas, for things to click on its cells.

import { make } from "./dom.js";

export class BoardOverlay {
  constructor(board, cells) {
    const { width, height, cell } = board.header;
    this.header = board.header;
    this.cells = cells;
    this.root = make("div", { className: "overlay" });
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

  // The cells on the line between two pointer events. They are far apart if the pointer moves quickly.
  cellsAlong(from, to) {
    const [right, down] = [to.clientX - from.clientX, to.clientY - from.clientY];
    const cellWidth = (this.root.clientWidth * this.header.cell) / this.header.width;
    const steps = Math.ceil((2 * Math.hypot(right, down)) / cellWidth) || 1;
    return Array.from({ length: steps }, (_, step) => {
      const share = (step + 1) / steps;
      return this.cellAt(from.clientX + right * share, from.clientY + down * share);
    });
  }

  // The cell whose centre is nearest to a pointer, which is right for squares and hexagons alike.
  cellAt(clientX, clientY) {
    const frame = this.root.getBoundingClientRect();
    const scale = this.header.width / frame.width;
    const [x, y] = [(clientX - frame.left) * scale, (clientY - frame.top) * scale];
    let [nearest, least] = [0, Infinity];
    this.cells.forEach((cell, index) => {
      const squared = (cell[1] + cell[3] / 2 - x) ** 2 + (cell[2] + cell[4] / 2 - y) ** 2;
      if (squared < least) [nearest, least] = [index, squared];
    });
    return nearest;
  }
}
