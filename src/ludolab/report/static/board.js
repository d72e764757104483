// Draws the frames that report/replay_player.py makes, recorded or live. It knows polygons, boxes and cards, and no game.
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

// These three take the fields of the records in report/panels.py.
function panel([title, facts, rows, colour, toMove]) {
  const heading = element("div", "heading", element("strong", "", title), element("span", "", facts));
  const made = element("li", rows.length ? "with-cards" : "", heading, ...rows.map(row));
  made.classList.toggle("to-move", toMove);
  if (colour) made.style.setProperty("--seat", colour);
  return made;
}

function row([title, faces, rest]) {
  const more = rest ? [Object.assign(element("div", "more", "…"), { title: rest })] : [];
  return element("div", "zone", element("span", "", title), element("div", "faces", ...more, ...faces.map(face)));
}

function face([name, stats, colour, copies]) {
  const made = element("div", name ? "face" : "face down", element("b", "", name), ...stats.map((line) => element("div", "", line)));
  if (copies > 1) made.append(element("i", "", `×${copies}`));
  if (colour) made.style.borderTopColor = colour;
  if (!name) made.title = "face down";
  return made;
}

class Board {
  static EMPTY = { boxes: [], status: "", move: "", panels: [], focus: [0, 0], fired: [] };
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
    this.panels = element("ul", "captions");
    this.legend = element("ul", "legend");
    screen.replaceChildren(element("div", "status", this.status, this.move), this.canvas, this.panels, this.legend);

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
    if (scene.panels !== this.scene.panels) this.panels.replaceChildren(...scene.panels.map(panel));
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
