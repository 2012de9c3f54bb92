// Draws a waveform as a graph of its components, grouped by node.

import { h } from "./dom.js";
import { BOX, layOut, OUTSIDE } from "./layout.js";
import { figure, href, shorten } from "./parts.js";
import { componentsOf, sum, tally, toneOf, worstFirst } from "./states.js";

const MARGIN = 4;
const LETTER_WIDTH = 7;

// The graph grows by at most `zoom` to fill its place, and scrolls where it would shrink below `least`.
export function graph(waveform, { metrics, selected, zoom = 0.9, least = 0.6 } = {}) {
  const { frames, boxes, lines, width, height } = layOut(componentsOf(waveform), waveform.edges ?? []);
  const [wide, high] = [width + 2 * MARGIN, height + 2 * MARGIN];
  return h("div.graph", h("svg",
    { viewBox: `${-MARGIN} ${-MARGIN} ${wide} ${high}`, style: `max-width:${wide * zoom}px;min-width:${wide * least}px`, "aria-label": `Components of ${waveform.name}` },
    h("g", frames.map(drawFrame)), h("g", lines.map(drawLine)), h("g", boxes.map((box) => drawBox(box, metrics, selected)))));
}

function drawFrame({ node, x, y, width, height }) {
  const label = h("text", { x: x + 11, y: y + 16 }, shorten(node, Math.floor(width / LETTER_WIDTH)));
  return h("g.frame", h("rect", { x, y, width, height, rx: 10 }), node === OUTSIDE ? label : h("a", { href: href("nodes", node) }, label));
}

// A line that passes other columns runs in the gap beneath a row, and one that goes back in that above.
function route(x1, y1, x2, y2) {
  const clear = BOX.height / 2 + 4;
  const [above, beneath, middle] = [Math.min(y1, y2) - clear, Math.max(y1, y2) + clear, (x1 + x2) / 2];
  if (x2 < x1) return `M${x1} ${y1}C${x1 + 12} ${y1} ${x1 + 12} ${above} ${x1} ${above}H${x2 + 4}C${x2 - 8} ${above} ${x2 - 8} ${y2} ${x2} ${y2}`;
  if (x2 - x1 < BOX.width) return `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}`;
  return `M${x1} ${y1}C${x1 + 24} ${y1} ${x1 + 16} ${beneath} ${x1 + 44} ${beneath}H${x2 - 40}C${x2 - 14} ${beneath} ${x2 - 22} ${y2} ${x2} ${y2}`;
}

function drawLine({ from, to, edge }) {
  const [x2, y2] = [to.x - 6, to.y + BOX.height / 2];
  const path = route(from.x + BOX.width, from.y + BOX.height / 2, x2, y2);
  const isUp = (box) => box.members.length === 0 || box.members.some((member) => member.state === "running");
  const end = (box, { port }) => [box.name.trim(), port].filter(Boolean).join(".");
  return h("g.edge", { class: !(isUp(from) && isUp(to)) && "cut" },
    h("title", `${end(from, edge.from)} → ${end(to, edge.to)}`), h("path.line", { d: path }), h("path.head", { d: `M${x2 - 1} ${y2 - 4}l7 4l-7 4z` }));
}

function drawBox({ name, node, members, x, y }, metrics, selected) {
  const place = { transform: `translate(${x} ${y})` };
  const outline = h("rect", { ...BOX, rx: 7 });
  if (members.length === 0) return h("g.box.idle", place, outline, h("text.name", { x: 12, y: 27 }, shorten(name, 15)));

  const [worst] = members.toSorted(worstFirst((member) => toneOf(member.state)));
  const states = tally(members.map((member) => member.state));
  const times = members.length > 1 ? ` ×${members.length}` : "";
  const measured = members.map((member) => metrics?.[member.name]).filter((usage) => usage?.valid);
  const caption = states.length > 1 ? states.map(([state, n]) => `${n} ${state}`).join(", ")
    : worst.state + (measured.length ? ` · ${figure(sum(measured, (usage) => usage.cores), 2)} cores` : "");
  const attributes = {
    ...place, href: href("waveforms", worst.waveform, worst.name), class: toneOf(worst.state),
    "aria-current": members.some((member) => member.name === selected) && "true", "data-box": `${node}/${name}`,
  };
  return h("a.box", attributes, h("title", `${name}${times} on ${node}: ${caption}`), outline, h("circle", { cx: 14, cy: 16, r: 4 }),
    h("text.name", { x: 24, y: 20 }, shorten(members.length > 1 ? name : worst.name, 14 - times.length) + times),
    h("text.caption", { x: 10, y: 36 }, shorten(caption, 22)));
}
