// Where a waveform's boxes go. Each node is a frame around its components, and the replicas of a component on
// one node are one box. Data flows along one axis from stage to stage, and the boxes of a stage stand across it in lanes.

import { FONTS, widthOf, wrap } from "./text.js";

export const LINE_HEIGHT = 16;
// A box has its state's dot to the left of the name.
export const NAME_INSET = { left: 24, right: 10 };
export const GAP = { stage: 84, lane: 12, frame: 12 };
export const OUTSIDE = "outside this waveform";
const PADDING = 10;
const MAX_BOX_WIDTH = 220;
const LOOSE_STAGES = 3;
// Past this many lines for one connection, each box gets a line but not every pair does.
const MAX_PAIRS = 64;

// No component's name holds a space, so these cannot be taken for one.
const nameOf = (end) => end.component ?? (end.waveform ? `${end.waveform} ` : end.channel ? `channel:${end.channel}` : "outside ");

// layOut has data flow to the right, or downwards. All boxes have the same size, which the longest name decides.
export function layOut(components, edges, { downwards, leastWidth }) {
  const [along, across] = downwards ? ["y", "x"] : ["x", "y"];
  const boxes = boxesOf(components, edges);
  const size = sizeOf(boxes, leastWidth);
  const byName = Map.groupBy(boxes, (box) => box.name);
  const joined = edges.filter((edge) => byName.has(nameOf(edge.from)) && byName.has(nameOf(edge.to)));
  const stages = stagesOf(joined);
  // What has no connection stands three abreast, or in one column on a narrow screen.
  const looseStages = downwards ? boxes.length : LOOSE_STAGES;
  const frames = [...Map.groupBy(boxes, (box) => box.node)].map(([node, members]) => frameOf(node, members, stages, looseStages));

  for (const frame of frames) frame.title = wrap(frame.node, FONTS.name, size.x);
  const titleHeight = LINE_HEIGHT * Math.max(1, ...frames.map((frame) => frame.title.length));
  const grid = { along, across, size, inset: { x: PADDING, y: PADDING + titleHeight }, stageGap: GAP.stage + (downwards ? titleHeight - LINE_HEIGHT : 0) };
  pack(frames, grid, looseStages);
  return {
    ...grid, frames, boxes, lines: linesOf(joined, byName),
    width: Math.max(0, ...frames.map((frame) => frame.x + frame.size.x)),
    height: Math.max(0, ...frames.map((frame) => frame.y + frame.size.y)),
  };
}

function boxesOf(components, edges) {
  const base = (component) => component.name.split("[")[0];
  const own = [...Map.groupBy(components, (component) => `${component.node}/${base(component)}`)].map(([key, members]) => {
    const [first] = members;
    return { key, name: base(first), node: first.node, members, label: members.length > 1 ? `${base(first)} ×${members.length}` : first.name };
  });
  const outside = new Set(edges.flatMap((edge) => [edge.from, edge.to]).filter((end) => !end.component).map(nameOf));
  return [...own, ...[...outside].map((name) => ({ key: name, name, node: OUTSIDE, members: [], label: name.trim() }))];
}

// sizeOf gives each box the lines of its title, and returns the size that holds them all.
function sizeOf(boxes, leastWidth) {
  const insets = NAME_INSET.left + NAME_INSET.right;
  // Many replicas need room for a caption such as "6 queued, 24 running".
  const wanted = boxes.flatMap((box) => [insets + widthOf(box.label, FONTS.name), widthOf(box.node, FONTS.name), box.members.length > 2 ? 150 : 0]);
  const x = Math.min(MAX_BOX_WIDTH, Math.ceil(Math.max(leastWidth, ...wanted)) + 1);
  for (const box of boxes) box.title = wrap(box.label, FONTS.name, x - insets);
  return { x, y: 30 + LINE_HEIGHT * Math.max(1, ...boxes.map((box) => box.title.length)) };
}

// stagesOf puts each connected name after all that feed it, but for the edges that close a loop.
function stagesOf(edges) {
  const outputs = Map.groupBy(edges, (edge) => nameOf(edge.from));
  const targets = (name) => (outputs.get(name) ?? []).map((edge) => nameOf(edge.to));
  const fed = new Set(edges.map((edge) => nameOf(edge.to)));
  const seen = new Set();
  const order = [];
  const visit = (name) => {
    if (seen.has(name)) return;
    seen.add(name);
    targets(name).forEach(visit);
    order.unshift(name);
  };
  [...outputs.keys()].sort((a, b) => fed.has(a) - fed.has(b)).forEach(visit);

  const stages = new Map(order.map((name) => [name, 0]));
  const placed = new Set();
  for (const name of order) {
    placed.add(name);
    for (const target of targets(name).filter((next) => !placed.has(next))) {
      stages.set(target, Math.max(stages.get(target), stages.get(name) + 1));
    }
  }
  return stages;
}

// frameOf gives each box a stage and a lane within its frame.
function frameOf(node, boxes, stages, looseStages) {
  const connected = boxes.filter((box) => stages.has(box.name));
  const loose = boxes.filter((box) => !stages.has(box.name));
  const used = connected.map((box) => stages.get(box.name));
  const first = connected.length ? Math.min(...used) : null;
  const span = Math.max(connected.length ? Math.max(...used) - first + 1 : 0, Math.min(loose.length, looseStages));
  const filled = Array(span).fill(0);
  for (const box of [...connected, ...loose]) {
    box.stage = stages.has(box.name) ? stages.get(box.name) - first : filled.indexOf(Math.min(...filled));
    box.lane = filled[box.stage]++;
  }
  return { node, boxes, first, span, lanes: Math.max(...filled), isLoose: connected.length === 0 };
}

// pack moves each frame as near to the first lane as it goes. One with no connection may take any stage.
function pack(frames, { along, across, size, inset, stageGap }, looseStages) {
  const ends = Array(Math.max(looseStages, ...frames.map((frame) => frame.first + frame.span))).fill(0);
  const order = (frame) => frame.first ?? ends.length;
  // Without connections there is nothing to draw between the stages.
  const gap = frames.every((frame) => frame.isLoose) ? inset[along] + PADDING + GAP.frame : stageGap;
  const [stagePitch, lanePitch] = [size[along] + gap, size[across] + GAP.lane];
  for (const frame of frames.sort((a, b) => order(a) - order(b) || a.node.localeCompare(b.node, "en", { numeric: true }))) {
    const starts = ends.slice(frame.span - 1).map((_, first) => Math.max(...ends.slice(first, first + frame.span)));
    const first = frame.first ?? starts.indexOf(Math.min(...starts));
    frame[along] = first * stagePitch;
    frame[across] = starts[first];
    frame.size = { [along]: frame.span * stagePitch - gap + inset[along] + PADDING, [across]: frame.lanes * lanePitch - GAP.lane + inset[across] + PADDING };
    ends.fill(frame[across] + frame.size[across] + GAP.frame, first, first + frame.span);
    for (const box of frame.boxes) {
      box[along] = frame[along] + inset[along] + box.stage * stagePitch;
      box[across] = frame[across] + inset[across] + box.lane * lanePitch;
    }
  }
}

// linesOf has one line for all the connections from one box to another.
function linesOf(edges, boxesByName) {
  const pairs = edges.flatMap((edge) => pairsOf(boxesByName.get(nameOf(edge.from)), boxesByName.get(nameOf(edge.to))).map(([from, to]) => ({ from, to, edge })));
  return [...Map.groupBy(pairs, ({ from, to }) => `${from.key} ${to.key}`)].map(([key, same]) => ({ key, from: same[0].from, to: same[0].to, edges: same.map(({ edge }) => edge) }));
}

function pairsOf(sources, targets) {
  if (sources.length * targets.length <= MAX_PAIRS) return sources.flatMap((from) => targets.map((to) => [from, to]));
  return Array.from({ length: Math.max(sources.length, targets.length) }, (_, i) => [sources[i % sources.length], targets[i % targets.length]]);
}
