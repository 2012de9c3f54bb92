// The lines of a waveform's graph, with what flows on them. A point is given along the flow and then across it.

import { h } from "./dom.js";
import { backlogOf, endName, flowOf, rateOf, together } from "./flows.js";
import { GAP } from "./layout.js";

const [HEAD, BEND] = [7, 18];
// A line that runs downwards keeps this far from its boxes' right side, which is clear of most frames' titles.
const PORT_INSET = 22;

// isDetour reports whether a line skips a stage or goes back, and so has to pass beside other boxes.
export const isDetour = ({ along, size, stageGap }, { from, to }) => to[along] - from[along] !== size[along] + stageGap;

export function drawLines(waveform, layout) {
  const [outputs, inputs] = ["from", "to"].map((end) => Map.groupBy(layout.lines, (line) => line[end]));
  const lines = layout.lines.map((line) => ({
    ...line, reading: readingOf(waveform, line),
    ...route(layout, line, outputs.get(line.from).length === 1, inputs.get(line.to).length === 1),
  }));
  // Where labels would cover each other, that of a blocked line wins. It is also drawn last, and so on top.
  lines.sort((a, b) => (a.reading?.state === "blocked") - (b.reading?.state === "blocked"));
  const labelled = lines.filter((line) => line.reading && (line.isLabelClear || line.reading.state === "blocked"));
  const winners = new Set(new Map(labelled.map((line) => [line.slot, line])).values());
  return lines.map((line) => drawLine(layout, line, winners.has(line)));
}

// readingOf sums up the paths between the processes of a line's two boxes.
function readingOf(waveform, { from, to, edges }) {
  const isIn = (box, { part }) => !part || box.members.length === 0 || box.members.some((member) => member.name === part);
  return together(edges.flatMap((edge) => flowOf(waveform, edge)?.paths ?? []).filter((path) => isIn(from, path.from) && isIn(to, path.to)));
}

// route returns the corners of a line, and the point of its label. That lies on a stretch which the line has to
// itself, if there is one: before the receiver where lines fan out, and after the sender where they come together.
function route(layout, line, isOnlyOutput, isOnlyInput) {
  const { along, across, size, stageGap } = layout;
  const port = along === "x" ? size.y / 2 : size.x - PORT_INSET;
  const [start, startLane] = [line.from[along] + size[along], line.from[across] + port];
  const [end, endLane] = [line.to[along] - HEAD, line.to[across] + port];
  const bend = (at, from, to) => [[at, from], [at + BEND, to]];
  // The label of a line that runs downwards stands above the next frame's title.
  const labelAt = start + (along === "x" ? stageGap / 2 : 33);
  const routed = (corners, label, isLabelClear) => ({ corners: [[start, startLane], ...corners, [end, endLane]], label, isLabelClear, slot: `${start} ${label[1]}` });

  if (isDetour(layout, line)) {
    const beside = Math.max(startLane, endLane) - port + size[across] + GAP.lane / 2;
    if (end > start) return routed([...bend(start, startLane, beside - 2), ...bend(end - BEND, beside - 2, endLane)], [labelAt + 8, beside - 2], true);
    return routed([[start, beside + 2], [end, beside + 2]], [labelAt - size[along] - stageGap, beside + 2], end < start - size[along] - stageGap);
  }
  if (startLane === endLane) return routed([], [labelAt, endLane], true);
  if (isOnlyInput) return routed(bend(start, startLane, endLane), [labelAt + 6, endLane], true);
  if (isOnlyOutput) return routed(bend(end - BEND, startLane, endLane), [labelAt - 6, startLane], true);
  return routed([], [labelAt, (startLane + endLane) / 2], false);
}

// curve joins corners smoothly. Between two at the same distance along the flow it turns back in a loop.
function curve(corners, point) {
  return corners.map(([a, lane], i) => {
    if (i === 0) return `M${point(a, lane)}`;
    const [previous, previousLane] = corners[i - 1];
    if (a === previous && lane === previousLane) return "";
    const control = a === previous ? a + (i === 1 ? BEND : -BEND) : (a + previous) / 2;
    return `C${point(control, previousLane)} ${point(control, lane)} ${point(a, lane)}`;
  }).join("");
}

// Each state has its own shape and word as well as a colour: a blocked line is thick, and ends in a bar.
function drawLine(layout, line, hasLabel) {
  const { key, from, to, edges, reading, corners } = line;
  const point = (a, lane) => (layout.along === "x" ? `${a} ${lane}` : `${lane} ${a}`);
  const [end, lane] = corners.at(-1);
  const head = reading?.state === "blocked" ? [[-1, -9], [3, -9], [3, 9], [-1, 9]] : [[-1, -4], [HEAD, 0], [-1, 4]];
  const hasProcess = (box) => box.members.length === 0 || box.members.some((member) => member.pid && member.state !== "node_down");
  const isCut = !hasProcess(from) || !hasProcess(to);
  const names = edges.map((edge) => `${endName(edge.from)} → ${endName(edge.to)}`);
  return h("g.edge", { key, "data-edge": key, class: isCut ? "cut" : reading?.state },
    h("title", [...names, reading && `${reading.state}, ${rateOf(reading)}, backlog ${backlogOf(reading)}`].filter(Boolean).join("\n")),
    h("path.line", { d: curve(corners, point) }),
    h("path.head", { d: `M${head.map(([a, aside]) => point(end + a, lane + aside)).join("L")}z` }),
    hasLabel && !isCut && drawLabel(layout, line));
}

function drawLabel(layout, line) {
  const { reading, label: [a, lane] } = line;
  const first = reading.state === "flowing" && reading.bytes_per_second != null ? rateOf(reading) : reading.state;
  const second = (reading.backlog_bytes > 0 || reading.queue_depth > 0) && backlogOf(reading);
  const isRight = isDetour(layout, line);
  const [x, top, bottom, anchor] = layout.along === "x" ? [a, lane - 6, lane + 15, "middle"] : [lane + (isRight ? 8 : -8), a - 2, a + 12, isRight ? "start" : "end"];
  return [h("text.rate", { x, y: top, "text-anchor": anchor }, first), second && h("text.backlog", { x, y: bottom, "text-anchor": anchor }, second)];
}
