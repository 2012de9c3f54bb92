// Where a waveform's boxes go. Data flows from left to right, and each node is a frame around
// its components. The replicas of a component on one node are one box.

export const BOX = { width: 136, height: 46 };
const GAP = { column: 52, row: 10, frame: 12 };
const PADDING = { side: 10, top: 26, bottom: 10 };
const LOOSE_COLUMNS = 3;
// Past this many lines for one connection, each box gets a line but not every pair does.
const MAX_PAIRS = 64;
export const OUTSIDE = "outside this waveform";

// No component's name holds a space, so these cannot be taken for one.
const nameOf = (end) => end.component ?? (end.waveform ? `${end.waveform} ` : end.channel ? `channel:${end.channel}` : "outside");

export function layOut(components, edges) {
  const boxes = boxesOf(components, edges);
  const byName = Map.groupBy(boxes, (box) => box.name);
  const joined = edges.filter((edge) => byName.has(nameOf(edge.from)) && byName.has(nameOf(edge.to)));
  const columns = columnsOf(joined);
  const frames = [...Map.groupBy(boxes, (box) => box.node)].map(([node, members]) => frameOf(node, members, columns));
  pack(frames);
  return {
    frames, boxes,
    lines: joined.flatMap((edge) => pairsOf(byName.get(nameOf(edge.from)), byName.get(nameOf(edge.to))).map(([from, to]) => ({ from, to, edge }))),
    width: Math.max(0, ...frames.map((frame) => frame.x + frame.width)),
    height: Math.max(0, ...frames.map((frame) => frame.y + frame.height)),
  };
}

function boxesOf(components, edges) {
  const base = (component) => component.name.split("[")[0];
  const own = [...Map.groupBy(components, (component) => `${component.node} ${base(component)}`).values()]
    .map((members) => ({ name: base(members[0]), node: members[0].node, members }));
  const outside = new Set(edges.flatMap((edge) => [edge.from, edge.to]).filter((end) => !end.component).map(nameOf));
  return [...own, ...[...outside].map((name) => ({ name, node: OUTSIDE, members: [] }))];
}

// columnsOf puts each connected name to the right of all that feed it, but for the edges that close a loop.
function columnsOf(edges) {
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

  const columns = new Map(order.map((name) => [name, 0]));
  const placed = new Set();
  for (const name of order) {
    placed.add(name);
    for (const target of targets(name).filter((next) => !placed.has(next))) {
      columns.set(target, Math.max(columns.get(target), columns.get(name) + 1));
    }
  }
  return columns;
}

// frameOf gives each box a column and a row within its frame.
function frameOf(node, boxes, columns) {
  const connected = boxes.filter((box) => columns.has(box.name));
  const loose = boxes.filter((box) => !columns.has(box.name));
  const used = connected.map((box) => columns.get(box.name));
  const first = connected.length ? Math.min(...used) : null;
  const span = Math.max(connected.length ? Math.max(...used) - first + 1 : 0, Math.min(loose.length, LOOSE_COLUMNS));
  const filled = Array(span).fill(0);
  for (const box of [...connected, ...loose]) {
    box.column = columns.has(box.name) ? columns.get(box.name) - first : filled.indexOf(Math.min(...filled));
    box.row = filled[box.column]++;
  }
  return {
    node, boxes, first, span,
    width: span * (BOX.width + GAP.column) - GAP.column + 2 * PADDING.side,
    height: Math.max(...filled) * (BOX.height + GAP.row) - GAP.row + PADDING.top + PADDING.bottom,
  };
}

// pack moves each frame up as far as it goes. One with no connection may take any column.
function pack(frames) {
  const bottoms = Array(Math.max(LOOSE_COLUMNS, ...frames.map((frame) => frame.first + frame.span))).fill(0);
  const top = (first, span) => Math.max(...bottoms.slice(first, first + span));
  const key = (frame) => frame.first ?? bottoms.length;
  for (const frame of frames.sort((a, b) => key(a) - key(b) || a.node.localeCompare(b.node, "en", { numeric: true }))) {
    const tops = bottoms.slice(frame.span - 1).map((_, first) => top(first, frame.span));
    const first = frame.first ?? tops.indexOf(Math.min(...tops));
    frame.x = first * (BOX.width + GAP.column);
    frame.y = tops[first];
    bottoms.fill(frame.y + frame.height + GAP.frame, first, first + frame.span);
    for (const box of frame.boxes) {
      box.x = frame.x + PADDING.side + box.column * (BOX.width + GAP.column);
      box.y = frame.y + PADDING.top + box.row * (BOX.height + GAP.row);
    }
  }
}

function pairsOf(sources, targets) {
  if (sources.length * targets.length <= MAX_PAIRS) return sources.flatMap((from) => targets.map((to) => [from, to]));
  return Array.from({ length: Math.max(sources.length, targets.length) }, (_, i) => [sources[i % sources.length], targets[i % targets.length]]);
}
