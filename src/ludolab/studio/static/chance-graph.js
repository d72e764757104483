// A small graph of estimates from 0 to 1, with the band of their intervals.

import { percent } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, MARGIN] = [220, 76, 28, 7];

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// `points` are { value, low, high }. `marked` has the indices to number, and `pick` gets an index that is clicked.
export function chanceGraph(label, points, { marked = [], pick = null } = {}) {
  const span = Math.max(points.length - 1, 1);
  const x = (index) => LEFT + (index * (WIDTH - LEFT - MARGIN)) / span;
  const y = (share) => MARGIN + (1 - share) * (HEIGHT - 2 * MARGIN);
  const along = (field) => points.map((point, index) => `${x(index)},${y(point[field])}`);
  const graph = svg(
    "svg",
    { class: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": label },
    ...[0, 0.5, 1].flatMap((share) => [
      svg("line", { x1: LEFT, x2: WIDTH - MARGIN, y1: y(share), y2: y(share) }),
      svg("text", { x: LEFT - 3, y: y(share) + 3, class: "axis" }, percent(share)),
    ]),
    svg("polygon", { points: [...along("low"), ...along("high").reverse()].join(" ") }),
    svg("polyline", { points: along("value").join(" ") }),
    ...marked.flatMap((index, rank) => [
      svg("circle", { cx: x(index), cy: y(points[index].value), r: 6 }),
      svg("text", { x: x(index), y: y(points[index].value) + 3, class: "rank" }, `${rank + 1}`),
    ]),
  );
  graph.onclick = ({ clientX }) => {
    const { left, width } = graph.getBoundingClientRect();
    const share = (((clientX - left) * WIDTH) / width - LEFT) / (WIDTH - LEFT - MARGIN);
    pick?.(Math.round(Math.max(0, Math.min(share, 1)) * span));
  };
  return graph;
}
