// What the domain's states mean to someone who glances at them: each has a tone, which is a colour.

import { remembered } from "./store.js";

const TONES = ["bad", "warn", "wait", "good", "idle"];

export const worstFirst = (tone) => (a, b) => TONES.indexOf(tone(a)) - TONES.indexOf(tone(b));
export const isTrouble = (tone) => tone === "bad" || tone === "warn";

const STATES = {
  bad: ["DOWN", "degraded", "failed", "crash_loop", "unhealthy", "faulted", "unconnected", "node_down", "exited", "unallocated", "blocked", "S4-Preemption"],
  warn: ["BUSY", "UNKNOWN", "restarting", "restarted", "waiting", "paused", "suspended", "node_retired", "old_address", "unmanaged", "unavailable", "unmeasured", "S3-FeedbackLoop"],
  good: ["ACTIVE", "running", "held", "flowing", "S1-OpenLoop", "S2-Steady"],
  idle: ["IDLE", "FENCED", "stopped", "finished", "staged", "free", "retired", "idle", "unknown"],
};
const toneByState = new Map(Object.entries(STATES).flatMap(([tone, states]) => states.map((state) => [state, tone])));

// Any other state is on the way to one of those.
export const toneOf = (state) => toneByState.get(state) ?? "wait";

export function nodeState(node) {
  if (node.fenced) return "FENCED";
  if (node.down) return "DOWN";
  return node.connected ? node.usage_state : "UNKNOWN";
}

export function nodeNote(node) {
  return [
    node.connected ? node.busy_reason : "not connected",
    node.retired ? "retired" : !node.admitted && "no rh_node",
    node.drain ? "being drained" : node.cordon && "cordoned",
    node.unmanaged?.length && `${node.unmanaged.length} unmanaged`,
    node.storage && node.storage.state !== "ok" && `disk ${node.storage.state.replace("_", " ")}`,
    ...Object.keys(node.measurement_errors ?? {}).map((name) => `cannot measure ${name}`),
  ].filter(Boolean).join("; ");
}

export const waveformState = (waveform) => (waveform.rollout || !waveform.status ? "changing" : waveform.status);
// The domain lists an rh_device among its waveforms.
export const isDevice = (waveform) => waveform.kind === "device";
export const filerState = (filer) => filer.state ?? (filer.retired ? "retired" : "unmeasured");

const RECENT_CRASH_SECONDS = 600;

// componentState tells a process that has just been restarted after a crash from one that has been running all along.
// The domain calls both running, until the third crash in a row makes a crash loop.
export function componentState({ state, last_exit: exit, uptime_seconds: uptime }) {
  return state === "running" && exit && !exit.success && uptime < RECENT_CRASH_SECONDS ? "restarted" : state;
}

// componentNote says why a component is in its state. The cause of one that is well again is history.
export function componentNote(component) {
  const { state, cause, outgoing, unenforced = [] } = component;
  const isHistory = ["running", "settling", "finished"].includes(state);
  return [cause && (isHistory ? `last failure: ${cause}` : cause), outgoing && "is to be ended by this change", ...unenforced].filter(Boolean).join("; ");
}

export function eventTone(event) {
  switch (event.kind) {
    case "abnormal_termination": case "crash_loop": case "unhealthy": case "gave_up": case "forced_kill": case "over_memory": case "node_down": return "bad";
    case "threshold_crossed": case "preempted": return "warn";
    case "threshold_cleared": case "resumed": case "node_up": return "good";
    case "storage_state": return { ok: "good", nearly_full: "warn", full: "bad" }[event.storage_state];
    default: return toneOf(event.usage_state ?? event.filer_state);
  }
}

// tally returns [state, count] pairs, the worst first.
export function tally(states) {
  return [...Map.groupBy(states, (state) => state)].map(([state, all]) => [state, all.length]).sort(worstFirst(([state]) => toneOf(state)));
}

// componentsOf has one instance of each name: a roll-out may have two, and one with a process comes first.
export const componentsOf = remembered((waveform) => {
  const byName = Map.groupBy(waveform.components ?? [], (component) => component.name);
  return [...byName.values()].map((instances) => instances.find((instance) => instance.pid) ?? instances[0]).sort(byNaturalName);
});

export const fullName = (component) => `${component.waveform}/${component.name}`;

const collator = new Intl.Collator("en", { numeric: true });
export const byNaturalName = (a, b) => collator.compare(a.name, b.name);

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
