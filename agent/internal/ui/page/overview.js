// The whole fleet at a glance, with what is wrong in front.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { filerCard, filerLegend, listedFilers } from "./filers.js";
import { coresOf, listedNodes, loadBar, loadLegend, nodeCards, nodeMap } from "./nodes.js";
import { cores, figure, href, matching, none, paged, section, stateBar, stateLegend } from "./parts.js";
import { componentsOf, componentState, isDevice, nodeState, sum, waveformState } from "./states.js";
import { store } from "./store.js";
import { allTroubles, troubleList } from "./troubles.js";
import { listedWaveforms, waveformCards } from "./waveforms.js";

const SHOWN = { nodes: 8, waveforms: 6, filers: 2, troubles: 5, events: 5 };

function tile(title, target, states) {
  return h("a.card.tile", { href: href(target) }, h("h2", title), h("strong", states.length), stateBar(states), stateLegend(states));
}

function coresTile(status) {
  const nodes = status.nodes.filter((node) => node.admitted && node.connected).map(coresOf);
  const fields = ["all", "reserved", "maximum", "load", "componentLoad", "taken"];
  const total = Object.fromEntries(fields.map((field) => [field, sum(nodes, (node) => node[field])]));
  return h("a.card.tile", { href: href("nodes") }, h("h2", "Cores reserved"),
    h("strong", cores(total.reserved), h("small", ` of ${cores(total.maximum)}`)),
    loadBar(total), h("span.legend", `load ${figure(total.load, 2)}, of which components ${figure(total.componentLoad, 2)}`));
}

// some draws the first few of a list, and leads to the page with all.
function some(name, items, draw) {
  if (items.length === 0) return none(name);
  return [draw(items.slice(0, SHOWN[name])), items.length > SHOWN[name] && h("a.more", { href: href(name) }, `All ${items.length} ${name}`)];
}

function attention(status) {
  const all = allTroubles(status);
  if (all.length === 0) return h("p.card.all-clear.good", "Nothing needs attention.");
  return paged("troubles", matching(all, ({ state, name, why }) => [state, name, why]), SHOWN.troubles, troubleList);
}

export function overviewPage(status) {
  const nodes = listedNodes(status);
  const waveforms = status.waveforms.filter((waveform) => !isDevice(waveform));
  return h("div.overview",
    h("div.attention", section("Needs attention", null, attention(status))),
    h("div.grid.tiles",
      tile("Nodes", "nodes", status.nodes.map(nodeState)), tile("Waveforms", "waveforms", waveforms.map(waveformState)),
      tile("Components", "waveforms", waveforms.flatMap(componentsOf).map(componentState)), coresTile(status)),
    h("div.stack.fleet",
      section("Nodes", loadLegend(), nodes.length > SHOWN.nodes && nodeMap(nodes), some("nodes", nodes, nodeCards)),
      section("Waveforms", null, some("waveforms", listedWaveforms(status), waveformCards))),
    h("aside.stack",
      status.filers && section("Filers", filerLegend(), some("filers", listedFilers(status), (shown) => h("div.stack", shown.map((filer) => filerCard(filer))))),
      section("Events", null, eventList(store.events, SHOWN.events))));
}
