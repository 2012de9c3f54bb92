// Draws a waveform as a graph of its components, grouped by node.

import { h } from "./dom.js";
import { drawLines, isDetour } from "./edges.js";
import { stuckStages } from "./flows.js";
import { layOut, LINE_HEIGHT, NAME_INSET, OUTSIDE } from "./layout.js";
import { figure, href } from "./parts.js";
import { componentsOf, componentState, sum, tally, toneOf, worstFirst } from "./states.js";
import { FONTS, shorten } from "./text.js";

// A graph that would have to shrink further to fit its place scrolls, so that its text stays legible.
const LEAST_ZOOM = 0.85;
// A line that passes beside the boxes needs a wider margin for its turns, and more room after the last lane for its label.
const MARGIN = { usual: 2, detour: 12 };
const LABEL_ROOM = { x: 70, y: 6 };

export const narrowScreen = matchMedia("(width < 700px)");

// A graph with metrics is that of a waveform's own page, which is larger.
export function graph(waveform, { metrics, selected } = {}) {
  const downwards = narrowScreen.matches;
  const layout = layOut(componentsOf(waveform), waveform.edges ?? [], { downwards, leastWidth: metrics ? 144 : 100 });
  const hasDetour = layout.lines.some((line) => isDetour(layout, line));
  const margin = hasDetour ? MARGIN.detour : MARGIN.usual;
  const extent = { x: layout.width + 2 * margin, y: layout.height + 2 * margin };
  if (hasDetour) extent[layout.across] += LABEL_ROOM[layout.across];
  const zoom = downwards ? 1 : metrics ? 1.2 : LEAST_ZOOM;
  const stuck = stuckStages(waveform);
  return h("div.graph", h("svg",
    { viewBox: `${-margin} ${-margin} ${extent.x} ${extent.y}`, style: `width:${extent.x * zoom}px;min-width:${extent.x * LEAST_ZOOM}px`, "aria-label": `Components of ${waveform.name}` },
    h("g", layout.frames.map(drawFrame)), h("g", drawLines(waveform, layout)),
    h("g", layout.boxes.map((box) => drawBox(box, layout.size, { metrics, selected, stuck })))));
}

const textLines = (lines, x, y) => lines.map((line, i) => h("tspan", { x, y: y + i * LINE_HEIGHT }, line));

function drawFrame({ node, title, x, y, size }) {
  const label = h("text", textLines(title, x + 10, y + 17));
  return h("g.frame", { key: node }, h("rect", { x, y, width: size.x, height: size.y, rx: 10 }), node === OUTSIDE ? label : h("a", { href: href("nodes", node) }, label));
}

function captionOf(members, metrics) {
  const states = tally(members.map(componentState));
  if (states.length > 1) return states.map(([state, n]) => `${n} ${state}`).join(", ");
  const measured = members.map((member) => member.pid && metrics?.[member.name]).filter((usage) => usage?.valid);
  return states[0][0] + (measured.length > 0 ? ` · ${figure(sum(measured, (usage) => usage.cores), 2)} cores` : "");
}

function drawBox({ key, label, title, node, members, x, y }, size, { metrics, selected, stuck }) {
  const place = { key, transform: `translate(${x} ${y})` };
  const outline = h("rect", { width: size.x, height: size.y, rx: 7 });
  if (members.length === 0) return h("g.box.idle", place, outline, h("text.name", textLines(title, 12, 27)));

  const toneOfMember = (member) => (stuck.has(member.name) ? "bad" : toneOf(componentState(member)));
  const [worst] = members.toSorted(worstFirst(toneOfMember));
  const isStuck = members.some((member) => stuck.has(member.name));
  const caption = captionOf(members, metrics);
  const attributes = {
    ...place, href: href("waveforms", worst.waveform, worst.name), class: `${toneOfMember(worst)}${isStuck ? " stuck" : ""}`,
    "aria-current": members.some((member) => member.name === selected) && "true", "data-box": key,
  };
  return h("a.box", attributes, h("title", `${label} on ${node}: ${caption}`), outline,
    isStuck ? h("path.pause", { d: "M10 11h3v10h-3zM15 11h3v10h-3z" }) : h("circle", { cx: 14, cy: 16, r: 4 }),
    h("text.name", textLines(title, NAME_INSET.left, 20)),
    h("text.caption", { x: 10, y: size.y - 9 }, isStuck ? "not reading" : shorten(caption, FONTS.caption, size.x - 16)));
}
