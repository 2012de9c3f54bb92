// Nodes: their cards, and the page of one.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { badge, empty, facts, figure, href, legend, link, matching, paged, percent, section, table } from "./parts.js";
import { radioTable } from "./radios.js";
import { hasDevices, resourceTree } from "./resources.js";
import { byNaturalName, componentsOf, isTrouble, nodeNote, nodeState, toneOf, worstFirst } from "./states.js";
import { store } from "./store.js";

const pairs = (map) => Object.entries(map ?? {}).map(([key, value]) => `${key}=${value}`);

export function listedNodes(status) {
  const troubleOnly = (node) => (isTrouble(toneOf(nodeState(node))) ? toneOf(nodeState(node)) : "good");
  return matching(status.nodes, (node) => [node.name, nodeState(node), nodeNote(node), ...pairs(node.labels), ...pairs(node.deployer_requires)])
    .toSorted(byNaturalName).sort(worstFirst(troubleOnly));
}

export const loadLegend = () => legend(["load", "components"], ["other", "other load"], ["reserved", "reserved"], ["maximum", "maximum"]);

export function loadBar({ component_load, system_load, subscribed, maximum }, cores) {
  const scale = Math.max(cores, system_load, subscribed, maximum);
  const label = `Of ${figure(cores)} cores: load ${figure(system_load, 2)}, of which components ${figure(component_load, 2)}; ` +
    `reserved ${figure(subscribed, 2)}; maximum ${figure(maximum, 2)}`;
  return h("div.loadbar", { role: "img", "aria-label": label, title: label },
    h("i.reserved", { style: `width:${percent(subscribed, scale)}` }),
    h("i.other", { style: `width:${percent(system_load, scale)}` }),
    h("i.load", { style: `width:${percent(component_load, scale)}` }),
    h("i.maximum", { style: `left:${percent(maximum, scale)}` }));
}

// What a silent node last measured says nothing of now.
export const utilizationOf = (node) => (node.connected ? node.utilization : { ...node.utilization, component_load: 0, system_load: 0 });

export function nodeCard(node) {
  const { system_load, subscribed, maximum } = node.utilization;
  const note = nodeNote(node);
  return h("a.card.node", { href: href("nodes", node.name), class: toneOf(nodeState(node)), "data-node": node.name },
    h("header", h("h3", { title: node.name }, node.name), badge(nodeState(node))),
    loadBar(utilizationOf(node), node.cpu_cores),
    h("p.figures", h("span", h("b", figure(node.connected ? system_load : null)), " load"), h("span", h("b", figure(subscribed)), " reserved"), h("span", h("b", figure(maximum)), " max")),
    h("p.note", { title: note }, note || [...pairs(node.deployer_requires), ...pairs(node.labels)].join(" · ") || node.address));
}

// nodeMap has a cell for each node, filled as far as it is reserved.
export function nodeMap(nodes) {
  return h("div.card.map", nodes.toSorted(byNaturalName).map((node) => {
    const { subscribed, maximum } = node.utilization;
    return h("a", { href: href("nodes", node.name), class: toneOf(nodeState(node)), title: `${node.name}: ${nodeState(node)}, ${figure(subscribed)} of ${figure(maximum)} cores reserved` },
      h("i", { style: `height:${percent(subscribed, maximum)}` }));
  }));
}

export function nodesPage(status) {
  return section("Nodes", loadLegend(), paged("nodes", listedNodes(status), 120, (nodes) => h("div.grid.nodes", nodes.map(nodeCard))));
}

export function nodePage(status, name) {
  const node = status.nodes.find((candidate) => candidate.name === name);
  if (!node) return empty(`No agent named ${name} has joined.`);
  const here = status.waveforms.flatMap(componentsOf).filter((component) => component.node === name);
  const unmanaged = (node.unmanaged ?? []).map((component) => ({ ...component, unmanaged: true }));
  const radios = (status.radios ?? []).filter((radio) => radio.node === name);
  const row = (c) => ({
    cells: [c.unmanaged ? `${c.waveform} (unmanaged)` : link(c.waveform, "waveforms", c.waveform),
      c.unmanaged ? c.name : link(c.name, "waveforms", c.waveform, c.name), badge(c.state), c.pid ?? "–", c.cause],
  });
  const { system_load, component_load, subscribed, maximum } = utilizationOf(node);
  return [
    h("div.title", h("h1", name), badge(nodeState(node)), h("span.note", nodeNote(node))),
    section("Capacity", loadLegend(), h("div.card", loadBar(utilizationOf(node), node.cpu_cores), facts(
      ["Load", `${figure(system_load, 2)} cores`], ["Of components", figure(component_load, 2)], ["Reserved", figure(subscribed, 2)],
      ["Maximum", `${figure(maximum, 2)} of ${node.cpu_cores}`], ["Memory reserved", `${node.reserved_memory_mb} of ${node.memory_mb} MB`],
      ["Platform", `${node.os_name}/${node.processor_name}`], ["Address", node.address],
      ["Requires", pairs(node.deployer_requires).join(", ") || "–"], ["Labels", pairs(node.labels).join(", ") || "–"]))),
    section("Components", null, paged("components", matching([...here, ...unmanaged], (c) => [c.waveform, c.name, c.state]), 100,
      (components) => table(["Waveform", "Component", "State", "#PID", "Last failure"], components.map(row)))),
    radios.length > 0 && section("Radios", null, radioTable(status, radios)),
    hasDevices(node) && section("Resources", null, resourceTree(node)),
    section("Events", null, eventList(store.events.filter((event) => event.node === name), 10)),
  ];
}
