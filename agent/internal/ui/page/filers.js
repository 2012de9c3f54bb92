// Filers: latency against L1 to L3, above the limit on jobs, over the same time.

import { h } from "./dom.js";
import { badge, clock, figure, legend, link, matching, paged, section } from "./parts.js";
import { filerState, toneOf, worstFirst } from "./states.js";

const SMALL = { width: 360, latency: 104, jobs: 44 };
const LARGE = { width: 640, latency: 170, jobs: 80 };
const [AXIS, BETWEEN, FOOT] = [54, 14, 18];

export function listedFilers(status) {
  return matching(status.filers ?? [], (filer) => [filer.name, filerState(filer)]).toSorted(worstFirst((filer) => toneOf(filerState(filer))));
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

function chart({ name, limits, history }, size) {
  const right = size.width - AXIS;
  const [start, end] = [history[0], history.at(-1)].map((cycle) => Date.parse(cycle.time));
  const x = (cycle) => (right * (Date.parse(cycle.time) - start)) / (end - start || 1);

  // On a logarithmic scale, a spike does not squeeze the limits together.
  const [lowest, highest] = [limits[0] / 2.5, Math.max(limits[2] * 1.6, ...history.map((cycle) => 1.1 * (cycle.latency_ms ?? 0)))];
  const latencyY = (ms) => size.latency * (1 - Math.log(Math.max(ms, lowest) / lowest) / Math.log(highest / lowest));
  const borders = [lowest, ...limits, highest].map(latencyY);
  const labelY = [...borders];
  for (const i of [2, 3]) labelY[i] = Math.min(labelY[i], labelY[i - 1] - 11);

  const floor = size.latency + BETWEEN + size.jobs;
  const most = Math.max(1, ...history.flatMap((cycle) => [cycle.limit ?? 0, cycle.running]));
  const jobsY = (jobs) => floor - (size.jobs * jobs) / most;
  const step = right / (history.length - 1);

  return h("svg.chart", { viewBox: `0 0 ${size.width} ${floor + FOOT}`, role: "img", "aria-label": `Latency and limit of ${name} over time` },
    ["idle", "good", "warn", "bad"].map((tone, i) => h("rect.band", { class: tone, y: borders[i + 1], width: right, height: borders[i] - borders[i + 1] })),
    limits.map((ms, i) => [h("path.rule", { d: `M0 ${borders[i + 1]}H${right}` }), h("text", { x: right + 6, y: labelY[i + 1] + 3 }, `L${i + 1} ${ms} ms`)]),
    h("path.latency", { d: trace(history, x, latencyY, "latency_ms") }),
    h("path.jobs", { d: `${trace(history, x, jobsY, "running", true)}V${floor}H0z` }),
    h("path.limit", { d: trace(history, x, jobsY, "limit", true) }),
    h("path.axis", { d: `M0 ${floor}H${right}` }),
    h("text", { x: right + 6, y: jobsY(most) + 4 }, `${most} jobs`), h("text", { x: right + 6, y: floor + 2 }, 0),
    h("text", { y: floor + FOOT - 3 }, clock(start)), h("text", { x: right, y: floor + FOOT - 3, "text-anchor": "end" }, clock(end)),
    history.map((cycle) => h("rect.probe", { x: x(cycle) - step / 2, width: step, height: floor },
      h("title", `${clock(cycle.time)}: ${figure(cycle.latency_ms)} ms, limit ${cycle.limit ?? "none"}, ${cycle.running} running`))));
}

export function filerCard(filer, size = SMALL) {
  const figures = [[figure(filer.latency_ms), "ms"], [filer.limit ?? "no", "limit"], [filer.running, "running"], [filer.queued, "queued"], [filer.suspended, "suspended"]];
  return h("div.card.filer", { "data-filer": filer.name },
    h("header", h("h3", link(filer.name, "filers")), h("span.note", { title: filer.problem }, filer.problem ?? (filer.retired && "retired")), badge(filerState(filer))),
    h("p.figures", figures.map(([value, unit]) => h("span", h("b", value), ` ${unit}`))),
    filer.history?.length > 1 ? chart(filer, size) : h("p.note", "The chart begins after two cycles."));
}

export const filerLegend = () => legend(["latency", "latency"], ["limit", "limit"], ["reserved", "running"]);

export function filersPage(status) {
  return section("Filers", filerLegend(), paged("filers", listedFilers(status), 12, (filers) => h("div.grid.halves", filers.map((filer) => filerCard(filer, LARGE)))));
}
