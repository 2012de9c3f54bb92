// What someone should look at. A trouble is {state, name, why, at}, where at is the address of its view.

import { h } from "./dom.js";
import { stuckStages } from "./flows.js";
import { badge, count, duration, link, milliseconds } from "./parts.js";
import { radioState } from "./radios.js";
import { componentsOf, componentState, filerState, isTrouble, nodeNote, nodeState, toneOf, waveformState, worstFirst } from "./states.js";

const worstTroubles = (candidates) => candidates.filter(({ state }) => isTrouble(toneOf(state))).sort(worstFirst(({ state }) => toneOf(state)));

// troublesOf lists the components that make a waveform degraded, and those that are otherwise unwell, as while they restart.
export function troublesOf(waveform) {
  const reported = new Map((waveform.troubles ?? []).map(({ component, reason, cause }) => [component, { state: reason, why: cause }]));
  const stuck = stuckStages(waveform);
  // A suspended job is the throttle at work.
  for (const c of componentsOf(waveform).filter(({ name, state }) => !reported.has(name) && state !== "suspended")) {
    const state = componentState(c);
    if (stuck.has(c.name) && c.state === "running") reported.set(c.name, { state: "blocked", why: stuck.get(c.name) });
    else if (state === "restarted") reported.set(c.name, { state, why: `${c.last_exit.cause}, and has been up again for ${duration(c.uptime_seconds)}` });
    else if (isTrouble(toneOf(state))) reported.set(c.name, { state, why: c.cause });
  }
  return worstTroubles([...reported].map(([component, trouble]) => ({ ...trouble, component, name: `${waveform.name}/${component}`, at: ["waveforms", waveform.name, component] })));
}

// allTroubles lets a waveform stand for its components on nodes that are down.
export function allTroubles(status) {
  const components = status.waveforms.flatMap(troublesOf).filter(({ state }) => state !== "node_down");
  const explained = new Set(components.map(({ at: [, waveform] }) => waveform));
  const lost = (waveform) => componentsOf(waveform).filter((c) => c.state === "node_down").length;
  return worstTroubles([
    ...status.nodes.map((node) => ({ state: nodeState(node), name: node.name, why: nodeNote(node), at: ["nodes", node.name] })),
    // A device has troubles of its own.
    ...(status.radios ?? []).filter((radio) => !radio.device).map((radio) => ({ state: radioState(radio), name: radio.name, why: radio.problem, at: ["radios"] })),
    ...components,
    ...status.waveforms.filter((waveform) => !explained.has(waveform.name)).map((waveform) => ({
      state: waveformState(waveform), name: waveform.name, at: ["waveforms", waveform.name],
      why: lost(waveform) > 0 ? `${count(lost(waveform), "component")} on a node that is down` : waveform.troubles?.map((t) => `${t.component} ${t.cause}`)[0],
    })),
    ...(status.filers ?? []).filter((filer) => filer.problem || toneOf(filerState(filer)) === "bad").map((filer) => ({
      state: filerState(filer), name: filer.name, at: ["filers", filer.name],
      why: filer.problem ?? `${milliseconds(filer.latency_ms)} ms is over its L3 of ${filer.limits[2]}`,
    })),
    ...(status.licenses ?? []).filter((pool) => pool.problem).map((pool) => ({ state: "failed", name: pool.name, why: pool.problem, at: ["resources"] })),
  ]);
}

export function troubleList(troubles) {
  return h("ul.card.troubles", troubles.map(({ state, name, why, at }) => h("li", { key: `${at[0]} ${name}` }, link(name, ...at), badge(state), h("span.note", why))));
}
