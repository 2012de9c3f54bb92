// A filer's chart: its latency against L1 to L3 and the target, above the limit on jobs, over the same time.

import { Component, createRef, h } from "./dom.js";
import { clock, milliseconds } from "./parts.js";

const [AXIS, BETWEEN, FOOT, LABEL_HEIGHT] = [86, 16, 20, 13];

// FilerChart draws at the width that it is given, and not to scale, so that its labels keep their size.
// Its props are the filer, and the heights of the two plots as latency and jobs.
export class FilerChart extends Component {
  element = createRef();
  observer = new ResizeObserver(([entry]) => this.setState({ width: entry.contentRect.width }));

  componentDidMount() { this.observer.observe(this.element.current); }
  componentWillUnmount() { this.observer.disconnect(); }

  render({ filer, latency, jobs }, { width }) {
    const height = latency + BETWEEN + jobs + FOOT;
    return h("div.chart", { ref: this.element, style: `height:${height}px` },
      width > 0 && h("svg", { width, height, role: "img", "aria-label": `Latency and limit of ${filer.name} over time` }, plots(filer, width - AXIS, latency, jobs)));
  }
}

// trace breaks the line where a cycle has no value. With steps, a value holds until the next.
function trace(cycles, x, y, field, steps) {
  return cycles.map((cycle, i) => {
    if (cycle[field] == null) return "";
    const [left, top] = [x(cycle).toFixed(1), y(cycle[field]).toFixed(1)];
    if (cycles[i - 1]?.[field] == null) return `M${left} ${top}h0`;
    return steps ? `H${left}V${top}` : `L${left} ${top}`;
  }).join("");
}

// spread moves labels apart, which are given from the lowest up, and keeps the highest within the plot.
function spread(positions) {
  let below = Infinity;
  return positions.map((y, i) => {
    below = Math.max(Math.min(y, below - LABEL_HEIGHT), (positions.length - i - 0.5) * LABEL_HEIGHT);
    return below;
  });
}

function plots({ limits, target_ms: target, history }, right, latencyHeight, jobsHeight) {
  const [start, end] = [history[0], history.at(-1)].map((cycle) => Date.parse(cycle.time));
  const x = (cycle) => (right * (Date.parse(cycle.time) - start)) / (end - start || 1);

  // On a logarithmic scale, a spike does not squeeze the limits together.
  const [lowest, highest] = [limits[0] / 2.5, Math.max(limits[2] * 1.6, ...history.map((cycle) => 1.1 * (cycle.latency_ms ?? 0)))];
  const latencyY = (ms) => latencyHeight * (1 - Math.log(Math.max(ms, lowest) / lowest) / Math.log(highest / lowest));
  const borders = [lowest, ...limits, highest].map(latencyY);
  const rules = [["L1", limits[0]], ["L2", limits[1]], ["target", target], ["L3", limits[2]]];
  const labelY = spread(rules.map(([, ms]) => latencyY(ms)));

  const floor = latencyHeight + BETWEEN + jobsHeight;
  const most = Math.max(1, ...history.flatMap((cycle) => [cycle.limit ?? 0, cycle.running]));
  const jobsY = (jobs) => floor - (jobsHeight * jobs) / most;
  const step = right / (history.length - 1);
  const label = (y, text) => h("text", { x: right + 6, y: y + 4 }, text);

  return [
    ["idle", "good", "warn", "bad"].map((tone, i) => h("rect.band", { class: tone, y: borders[i + 1], width: right, height: borders[i] - borders[i + 1] })),
    rules.map(([name, ms], i) => h("g", { class: name === "target" ? "target" : "rule" },
      h("path", { d: `M0 ${latencyY(ms)}H${right}` }), label(labelY[i], `${name} ${Number(ms.toPrecision(12))} ms`))),
    h("path.latency", { d: trace(history, x, latencyY, "latency_ms") }),
    h("path.jobs", { d: `${trace(history, x, jobsY, "running", true)}V${floor}H0z` }),
    h("path.limit", { d: trace(history, x, jobsY, "limit", true) }),
    h("path.axis", { d: `M0 ${floor}H${right}` }),
    label(jobsY(most), `${most} jobs`), label(floor - 2, 0),
    h("text", { y: floor + FOOT - 4 }, clock(start)), h("text", { x: right, y: floor + FOOT - 4, "text-anchor": "end" }, clock(end)),
    history.map((cycle) => h("rect.probe", { key: cycle.time, x: x(cycle) - step / 2, width: step, height: floor },
      h("title", `${clock(cycle.time)}: ${milliseconds(cycle.latency_ms)} ms, limit ${cycle.limit ?? "none"}, ${cycle.running} running`))),
  ];
}
