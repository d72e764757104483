// A layer over a Board's canvas, for things to click on its cells.

import { bringIntoView, make } from "./dom.js";

const MOST_ZOOM = 8;
const LEAST_CELL_PIXELS = 22;

export class BoardOverlay {
  zoom = 1;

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
    const steps = Math.ceil((2 * Math.hypot(right, down)) / this.cellPixels) || 1;
    return Array.from({ length: steps }, (_, step) => {
      const share = (step + 1) / steps;
      return this.cellAt(from.clientX + right * share, from.clientY + down * share);
    });
  }

  cellAt(clientX, clientY) {
    const frame = this.root.getBoundingClientRect();
    const scale = this.header.width / frame.width;
    return Board.nearestCell(this.cells, (clientX - frame.left) * scale, (clientY - frame.top) * scale);
  }

  // The board grows, and its stage scrolls. At 1 it fits the stage.
  zoomBy(factor) {
    this.zoom = Math.max(1, Math.min(this.zoom * factor, MOST_ZOOM));
    this.root.style.setProperty("--zoom", this.zoom);
    this.bringIntoView(".chosen, .open");
  }

  // Zooms in if the cells are too small to hit.
  zoomToFingers() {
    if (this.root.clientWidth) this.zoomBy(LEAST_CELL_PIXELS / this.cellPixels);
  }

  get cellPixels() {
    return (this.root.clientWidth * this.header.cell) / this.header.width;
  }

  bringIntoView(selector) {
    if (this.zoom > 1) bringIntoView(this.root.parentNode, selector);
  }
}
