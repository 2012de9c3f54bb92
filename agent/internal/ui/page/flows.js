// What the connections carry, and which stage has stopped reading.

import { h } from "./dom.js";
import { badge, duration, matching, paged, section, table, withPrefix } from "./parts.js";
import { sum } from "./states.js";
import { remembered, store } from "./store.js";

// Measuring costs the nodes a little, so a list measures only so many waveforms. The server takes no more.
const MAX_MEASURED = 16;
// Several paths together have the first of these states that any of them has.
const STATES = ["blocked", "flowing", "idle", "unknown", "unconnected"];

// waveformsToMeasure prefers the graphs that are nearest to the middle of the window.
export function waveformsToMeasure(status) {
  const distance = (card) => Math.abs(card.getBoundingClientRect().top - innerHeight / 2);
  const drawn = [...document.querySelectorAll("[data-waveform]")].sort((a, b) => distance(a) - distance(b)).map((card) => card.dataset.waveform);
  const connected = new Set(status.waveforms.filter((waveform) => waveform.edges).map((waveform) => waveform.name));
  return [...new Set([...drawn, ...connected])].filter((name) => connected.has(name)).slice(0, MAX_MEASURED);
}

const flowsByEdge = remembered((flows) => new Map((flows.value ?? []).map((flow) => [`${flow.waveform} ${flow.connection}`, flow])));

// flowOf returns the latest measurement of a connection, if there is one.
export const flowOf = (waveform, edge) => flowsByEdge(store.flows).get(`${waveform.name} ${edge.name}`);

// together sums up paths, or returns undefined if there are none.
export function together(paths) {
  const known = (field) => paths.map((path) => path[field]).filter((value) => value != null);
  const total = (field) => (known(field).length > 0 ? sum(known(field), (value) => value) : null);
  const state = STATES.find((candidate) => paths.some((path) => path.state === candidate));
  return state && { state, bytes_per_second: total("bytes_per_second"), backlog_bytes: total("backlog_bytes"), queue_depth: known("queue_depth").sort((a, b) => b - a)[0] };
}

export const rateOf = ({ bytes_per_second: rate }) => (rate == null ? "–" : withPrefix(Math.round(rate), "B/s", 3));

export function backlogOf({ backlog_bytes: bytes, queue_depth: depth }) {
  if (depth != null) return `${Math.round(100 * depth)} %`;
  return bytes == null ? "–" : withPrefix(bytes, "B", 3);
}

const backlogPhrase = (path) => ((path.backlog_bytes ?? path.queue_depth) == null ? "" : `, with a backlog of ${backlogOf(path)}`);

// stuckStages maps the components that have stopped reading to a description. One whose own output is blocked
// is only held up by a later stage, and a blocked TCP path has a note only if the network or a node is at fault.
export function stuckStages(waveform) {
  const blocked = (waveform.edges ?? []).flatMap((edge) => (flowOf(waveform, edge)?.paths ?? []).filter((path) => path.state === "blocked").map((path) => ({ edge, path })));
  const heldUp = new Set(blocked.filter(({ edge }) => edge.from.component).map(({ path }) => path.from.part));
  return new Map(blocked.filter(({ edge, path }) => edge.to.component && path.to.part && !(edge.protocol === "tcp" && path.note) && !heldUp.has(path.to.part))
    .map(({ edge, path }) => [path.to.part, `has stopped reading ${endName(edge.from)}${backlogPhrase(path)}`]));
}

export function endName({ component, waveform, channel, port }) {
  if (waveform) return `${waveform}/${port}`;
  return channel ? `channel:${channel}` : [component ?? "outside", port].filter(Boolean).join(".");
}

function notesOf({ note, drops, seconds_since_flush: flushed, streams }) {
  return [
    note, drops > 0 && `${drops} dropped`, flushed != null && `flushed ${duration(Math.round(flushed))} ago`,
    ...(streams ?? []).map((stream) => `${stream.id}: ${withPrefix(stream.sample_rate, "S/s", 6)} ${stream.complex ? "complex" : "real"}`),
  ].filter(Boolean).join("; ");
}

// connectionsSection has a row for each pair of processes, the blocked first. It is false for a waveform without connections.
export function connectionsSection(waveform) {
  const rows = (waveform.edges ?? []).flatMap((edge) => (flowOf(waveform, edge)?.paths ?? [{ from: {}, to: {} }]).map((path, i) => ({ edge, path, key: `${edge.name} ${i}` })));
  const end = (side, { part, address }) => [endName({ ...side, component: side.component && (part ?? side.component) }), " ", h("code", address)];
  const words = ({ edge, path }) => [edge.name, edge.protocol, endName(edge.from), endName(edge.to), path.state, ...Object.values(path.from), ...Object.values(path.to)];
  const listed = matching(rows, words).toSorted((a, b) => (b.path.state === "blocked") - (a.path.state === "blocked"));
  const { failure } = store.flows;
  return rows.length > 0 && section("Connections", failure?.message && h("span.note", `They cannot be measured: ${failure.message}`),
    paged("connections", listed, 12, (shown) => table(["Connection", "Protocol", "From", "To", "State", "#Rate", "#Backlog", "Note"], shown.map(({ edge, path, key }) => ({
      key, cells: [h("b", edge.name), edge.protocol, end(edge.from, path.from), end(edge.to, path.to), path.state && badge(path.state), rateOf(path), backlogOf(path), notesOf(path)],
    })))));
}
