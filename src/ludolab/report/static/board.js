// Draws the frames that report/replay_player.py makes, recorded or live. It knows polygons, boxes and cards, and no game.
//
//   const board = new Board(element, header);
//   board.learn(frame);                    once for each frame, in order
//   scene = Board.advance(scene, frame);   the first scene is Board.EMPTY; scenes never change
//   board.show(scene);

class Board {
  static EMPTY = { boxes: [], status: "", move: "", panels: [], focus: [0, 0], fired: [], lastMove: [[], [], []], notes: {} };
  static LARGEST_CELL = 64;
  static TALLEST = 560;
  static FEWEST_CELLS = 5;

  static advance(scene, { edits, glyphs, legend, entry, notes, ...facts }) {
    const boxes = [];
    for (const edit of edits) {
      if (edit.length === 5) {
        boxes.push(edit);
        continue;
      }
      const [start, count, right = 0, down = 0] = edit;
      for (const box of scene.boxes.slice(start, start + count)) {
        boxes.push(right || down ? [box[0], box[1] + right, box[2] + down, box[3], box[4]] : box);
      }
    }
    return { ...scene, ...facts, boxes, notes: notes ? { ...scene.notes, ...notes } : scene.notes };
  }

  // The nearest centre is right for squares and hexagons alike.
  static nearestCell(cells, x, y) {
    const distances = cells.map(([, left, top, width, height]) => Math.hypot(left + width / 2 - x, top + height / 2 - y));
    return distances.reduce((nearest, distance, cell) => (distance < distances[nearest] ? cell : nearest), 0);
  }

  constructor(screen, header) {
    this.header = header;
    this.zoom = header.zoom;
    this.scene = Board.EMPTY;
    this.highlighted = [];
    this.glyphs = [];
    this.stamps = new Map();
    this.move = element("span");
    this.status = element("strong");
    this.canvas = element("canvas", "board");
    this.panels = new Panels(header);
    this.legend = element("ul", "legend");
    screen.replaceChildren(element("div", "status", this.status, this.move), this.canvas, this.panels.root, this.legend);

    const { width, height, cell } = header;
    this.canvas.hidden = !width;
    this.canvas.style.aspectRatio = `${width} / ${height}`;
    this.canvas.style.width = `${width * Math.min((Board.LARGEST_CELL * this.zoom) / cell, Board.TALLEST / height)}px`;
    new ResizeObserver(() => this.paint()).observe(this.canvas);
    for (const type of ["pointermove", "pointerdown"]) this.canvas.addEventListener(type, (event) => this.explain(event));
    Tip.hideOnLeaving(this.canvas);
  }

  learn({ glyphs = [], legend = [] }) {
    this.glyphs.push(...glyphs);
    for (const [label, glyph] of legend) {
      const icon = element("canvas");
      icon.width = icon.height = 40;
      icon.getContext("2d").drawImage(this.stamp(glyph, 40, 40), 0, 0);
      this.legend.append(element("li", "", icon, label));
    }
  }

  show(scene) {
    if (scene.panels !== this.scene.panels) this.panels.show(scene.panels);
    this.scene = scene;
    this.status.textContent = scene.status;
    this.move.textContent = scene.move;
    this.paint();
  }

  highlight(cells) {
    if (!cells.length && !this.highlighted.length) return;
    this.highlighted = cells;
    this.paint();
  }

  // What is on a cell, in words.
  details(cell) {
    const [name, ...rest] = this.scene.notes[cell]?.[0].split("\n") ?? [];
    return name ? [element("strong", "", name), ...rest.map((line) => element("div", "", line))] : [];
  }

  explain({ clientX, clientY }) {
    if (!this.camera || !this.header.cells.length) return;
    const frame = this.canvas.getBoundingClientRect();
    const { scale, left, top } = this.camera;
    const pixels = this.canvas.width / frame.width;
    const [x, y] = [((clientX - frame.left) * pixels + left) / scale, ((clientY - frame.top) * pixels + top) / scale];
    const around = { left: clientX, right: clientX, top: clientY - 14, bottom: clientY + 20 };
    Tip.show(around, ...this.details(Board.nearestCell(this.header.cells, x, y)));
  }

  // A closer view follows the last move, or else the scene's focus.
  zoomBy(factor) {
    const { width, height, cell } = this.header;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, Math.min(width, height) / cell / Board.FEWEST_CELLS));
    this.stamps.clear();
    this.paint();
  }

  paint() {
    const { canvas, header, scene } = this;
    if (!canvas.clientWidth) return;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round((width * header.height) / header.width);
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = (canvas.width * this.zoom) / header.width;
    const corner = (focus, whole, seen) => Math.round(Math.max(0, Math.min(focus * scale - seen / 2, whole * scale - seen)));
    const focus = header.cells[scene.lastMove.flat(2).at(-1)]?.slice(1) ?? scene.focus;
    const [left, top] = [corner(focus[0], header.width, canvas.width), corner(focus[1], header.height, canvas.height)];
    this.camera = { scale, left, top };

    const pen = canvas.getContext("2d");
    pen.fillStyle = header.background;
    pen.fillRect(0, 0, canvas.width, canvas.height);
    const largest = 2 * Math.max(canvas.width, canvas.height);
    // Edges are rounded, not sizes, so that neighbours leave no seam.
    const pixels = (start, length) => Math.max(1, Math.min(Math.round((start + length) * scale) - Math.round(start * scale), largest));
    for (const [glyph, x, y, width, height] of scene.boxes) {
      const [across, down] = [Math.round(x * scale) - left, Math.round(y * scale) - top];
      const [wide, tall] = [pixels(x, width), pixels(y, height)];
      if (across < canvas.width && down < canvas.height && across + wide > 0 && down + tall > 0) {
        pen.drawImage(this.stamp(glyph, wide, tall), across, down);
      }
    }
    pen.setTransform(scale, 0, 0, scale, -left, -top);
    new BoardMarks(pen, header, devicePixelRatio / scale).paint(scene, this.highlighted);
    pen.resetTransform();
  }

  stamp(glyph, width, height) {
    const key = `${glyph} ${width} ${height}`;
    if (!this.stamps.has(key)) {
      const stamp = new OffscreenCanvas(width, height);
      const pen = stamp.getContext("2d");
      const [across, down] = [width / this.header.glyphUnits, height / this.header.glyphUnits];
      for (const [colour, ...part] of this.glyphs[glyph]) {
        pen.fillStyle = colour;
        if (typeof part[0] === "string") {
          const [words, x, y, tall, wide] = part;
          Object.assign(pen, { font: `600 ${tall * down}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
          pen.fillText(words, x * across, y * down, wide * across);
        } else {
          pen.beginPath();
          for (let i = 0; i < part.length; i += 2) pen.lineTo(part[i] * across, part[i + 1] * down);
          pen.fill();
        }
      }
      this.stamps.set(key, stamp);
    }
    return this.stamps.get(key);
  }
}
