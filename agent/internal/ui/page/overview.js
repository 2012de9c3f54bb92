// The whole fleet at a glance, with what is wrong in front.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { filerCard, filerLegend, listedFilers } from "./filers.js";
import { listedNodes, loadBar, loadLegend, nodeCard, nodeMap, utilizationOf } from "./nodes.js";
import { count, empty, figure, href, matching, paged, section, stateBar, stateLegend, troubleList } from "./parts.js";
import { radioTroubles } from "./radios.js";
import { componentsOf, filerState, isDevice, isTrouble, nodeNote, nodeState, sum, toneOf, troublesOf, waveformState, worstFirst } from "./states.js";
import { store } from "./store.js";
import { listedWaveforms, waveformCard } from "./waveforms.js";

const SHOWN = { nodes: 8, waveforms: 6, filers: 2, troubles: 5, events: 5 };

// troubles lists what someone should look at. A waveform stands for its components on nodes that are down.
export function troubles(status) {
  const components = status.waveforms.flatMap(troublesOf).filter(({ state }) => state !== "node_down");
  const explained = new Set(components.map(({ at: [, waveform] }) => waveform));
  const lost = (waveform) => componentsOf(waveform).filter((c) => c.state === "node_down").length;
  return [
    ...status.nodes.map((node) => ({ state: nodeState(node), name: node.name, why: nodeNote(node), at: ["nodes", node.name] })),
    ...radioTroubles(status),
    ...components,
    ...status.waveforms.filter((waveform) => !explained.has(waveform.name)).map((waveform) => ({
      state: waveformState(waveform), name: waveform.name, at: ["waveforms", waveform.name],
      why: lost(waveform) > 0 && `${count(lost(waveform), "component")} on a node that is down`,
    })),
    ...(status.filers ?? []).filter((filer) => filer.problem || toneOf(filerState(filer)) === "bad").map((filer) => ({
      state: filer.problem ? "UNKNOWN" : filerState(filer), name: filer.name, at: ["filers"],
      why: filer.problem ?? `${figure(filer.latency_ms)} ms is over its L3 of ${filer.limits[2]}`,
    })),
  ].filter(({ state }) => isTrouble(toneOf(state))).sort(worstFirst(({ state }) => toneOf(state)));
}

function tile(title, target, states) {
  return h("a.card.tile", { href: href(target) }, h("h2", title), h("strong", states.length), stateBar(states), stateLegend(states));
}

function coresTile(status) {
  const nodes = status.nodes.filter((node) => node.admitted && node.connected);
  const fields = ["component_load", "system_load", "subscribed", "maximum"];
  const total = Object.fromEntries(fields.map((field) => [field, sum(nodes, (node) => utilizationOf(node)[field])]));
  return h("a.card.tile", { href: href("nodes") }, h("h2", "Cores reserved"),
    h("strong", figure(total.subscribed), h("small", ` of ${figure(total.maximum)}`)),
    loadBar(total, sum(nodes, (node) => node.cpu_cores)), h("span.legend", `load ${figure(total.system_load)}, of which components ${figure(total.component_load)}`));
}

// some draws the first few of a list, and leads to the page with all.
function some(name, items, draw) {
  if (items.length === 0) return empty(store.filter ? `No ${name} match the filter.` : `No ${name}.`);
  return [draw(items.slice(0, SHOWN[name])), items.length > SHOWN[name] && h("a.more", { href: href(name) }, `All ${items.length} ${name}`)];
}

function attention(status) {
  const all = troubles(status);
  if (all.length === 0) return h("p.card.all-clear.good", "Nothing needs attention.");
  return paged("troubles", matching(all, ({ state, name, why }) => [state, name, why]), SHOWN.troubles, troubleList);
}

export function overviewPage(status) {
  const nodes = listedNodes(status);
  const waveforms = status.waveforms.filter((waveform) => !isDevice(waveform));
  return [
    h("div.grid.tiles",
      tile("Nodes", "nodes", status.nodes.map(nodeState)), tile("Waveforms", "waveforms", waveforms.map(waveformState)),
      tile("Components", "waveforms", waveforms.flatMap(componentsOf).map((c) => c.state)), coresTile(status)),
    h("div.overview",
      h("div.stack",
        section("Nodes", loadLegend(), nodes.length > SHOWN.nodes && nodeMap(nodes), some("nodes", nodes, (shown) => h("div.grid.nodes", shown.map(nodeCard)))),
        section("Waveforms", null, some("waveforms", listedWaveforms(status), (shown) => h("div.grid.waveforms", shown.map(waveformCard))))),
      h("aside.stack",
        section("Needs attention", null, attention(status)),
        status.filers && section("Filers", filerLegend(), some("filers", listedFilers(status), (shown) => h("div.stack", shown.map((filer) => filerCard(filer))))),
        section("Events", null, eventList(store.events, SHOWN.events)))),
  ];
}
