// Draws the frames that report/replay_player.py makes, recorded or live. It knows polygons and boxes, and no game.
//
//   const board = new Board(element, header);
//   board.learn(frame);                    once for each frame, in order
//   scene = Board.advance(scene, frame);   the first scene is Board.EMPTY; scenes never change
//   board.show(scene);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children); // strings become text, never markup
  return made;
}

class Board {
  static EMPTY = { boxes: [], status: "", move: "", cards: [], focus: [0, 0], fired: [] };
  static LARGEST_CELL = 64;
  static TALLEST = 560;
  static FEWEST_CELLS = 5;

  static advance(scene, { edits, glyphs, legend, ...facts }) {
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
    return { ...scene, ...facts, boxes };
  }

  constructor(screen, header) {
    this.header = header;
    this.zoom = header.zoom;
    this.scene = Board.EMPTY;
    this.glyphs = [];
    this.stamps = new Map();
    this.move = element("span");
    this.status = element("strong");
    this.canvas = element("canvas", "board");
    this.cards = element("ul", "captions");
    this.legend = element("ul", "legend");
    screen.replaceChildren(element("div", "status", this.status, this.move), this.canvas, this.cards, this.legend);

    const { width, height, cell } = header;
    this.canvas.hidden = !width;
    this.canvas.style.aspectRatio = `${width} / ${height}`;
    this.canvas.style.width = `${width * Math.min((Board.LARGEST_CELL * this.zoom) / cell, Board.TALLEST / height)}px`;
    new ResizeObserver(() => this.paint()).observe(this.canvas);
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
    if (scene.cards !== this.scene.cards) {
      const card = ([title, rest]) => element("li", "", element("strong", "", title), element("span", "", rest));
      this.cards.replaceChildren(...scene.cards.map(card));
    }
    this.scene = scene;
    this.status.textContent = scene.status;
    this.move.textContent = scene.move;
    this.paint();
  }

  // A closer view follows the scene's focus.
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
    const left = corner(scene.focus[0], header.width, canvas.width);
    const top = corner(scene.focus[1], header.height, canvas.height);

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
  }

  stamp(glyph, width, height) {
    const key = `${glyph} ${width} ${height}`;
    if (!this.stamps.has(key)) {
      const stamp = new OffscreenCanvas(width, height);
      const pen = stamp.getContext("2d");
      pen.scale(width / this.header.glyphUnits, height / this.header.glyphUnits);
      for (const [colour, ...points] of this.glyphs[glyph]) {
        pen.beginPath();
        for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
        pen.fillStyle = colour;
        pen.fill();
      }
      this.stamps.set(key, stamp);
    }
    return this.stamps.get(key);
  }
}
