// Nodes: their cards, and the page of one.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { componentsByName, componentWords } from "./holders.js";
import { badge, cores, empty, facts, figure, href, legend, link, matching, paged, percent, section, table } from "./parts.js";
import { radioTable } from "./radios.js";
import { hasDevices, reservationTable, resourceTree } from "./resources.js";
import { byNaturalName, componentNote, componentState, fullName, isTrouble, nodeNote, nodeState, toneOf, worstFirst } from "./states.js";
import { remembered, store } from "./store.js";

const pairs = (map) => Object.entries(map ?? {}).map(([key, value]) => `${key}=${value}`);

const componentsByNode = remembered((status) => Map.groupBy(componentsByName(status).values(), (component) => component.node));
const componentsOn = (status, node) => componentsByNode(status).get(node.name) ?? [];

export function listedNodes(status) {
  const troubleOnly = (node) => (isTrouble(toneOf(nodeState(node))) ? toneOf(nodeState(node)) : "good");
  return matching(status.nodes, (node) => [node.name, nodeState(node), nodeNote(node), ...pairs(node.labels), ...pairs(node.deployer_requires),
    ...componentsOn(status, node).map(fullName)])
    .toSorted(byNaturalName).sort(worstFirst(troubleOnly));
}

export const loadLegend = () => legend(["load", "components"], ["other", "other load"], ["reserved", "reserved"], ["taken", "taken by other load"], ["maximum", "maximum"]);

// coresOf tells what a node's work has reserved from what other processes take of the rest.
// What a silent node last measured says nothing of now, so it has no loads.
export function coresOf({ connected, cpu_cores: all, reserved_cores: reserved, utilization: { system_load, component_load, subscribed, maximum } }) {
  return { all, reserved, maximum, ...(connected && { load: system_load, componentLoad: component_load, taken: subscribed - reserved }) };
}

export function loadBar({ all, reserved, maximum, load, componentLoad, taken = 0 }) {
  const scale = Math.max(all, load ?? 0, reserved + taken, maximum);
  const label = `Of ${cores(all)} cores: load ${figure(load, 2)}, of which components ${figure(componentLoad, 2)}; ` +
    `reserved ${cores(reserved)}; taken by other load ${cores(taken)}; maximum ${cores(maximum)}`;
  const bar = (kind, value) => h("i", { class: kind, style: `width:${percent(value ?? 0, scale)}` });
  return h("div.loadbar", { role: "img", "aria-label": label, title: label },
    bar("taken", reserved + taken), bar("reserved", reserved), bar("other", load), bar("load", componentLoad),
    h("i.maximum", { style: `left:${percent(maximum, scale)}` }));
}

function nodeCard(node) {
  const use = coresOf(node);
  const note = nodeNote(node) || [...pairs(node.deployer_requires), ...pairs(node.labels)].join(" · ") || node.address;
  return h("a.card.node", { key: node.name, href: href("nodes", node.name), class: toneOf(nodeState(node)), "data-node": node.name },
    h("header", h("h3", node.name), badge(nodeState(node))),
    loadBar(use),
    h("p.figures", h("span", h("b", figure(use.load, 2)), " load"), h("span", h("b", cores(use.reserved)), ` of ${cores(use.maximum)} reserved`)),
    h("p.note", { title: note }, note));
}

export const nodeCards = (nodes) => h("div.grid.nodes", nodes.map(nodeCard));

// nodeMap has a cell for each node, filled as far as it is reserved.
export function nodeMap(nodes) {
  return h("div.card.map", nodes.toSorted(byNaturalName).map((node) => {
    const { reserved, maximum } = coresOf(node);
    const title = `${node.name}: ${nodeState(node)}, ${cores(reserved)} of ${cores(maximum)} cores reserved`;
    return h("a", { key: node.name, href: href("nodes", node.name), class: toneOf(nodeState(node)), title }, h("i", { style: `height:${percent(reserved, maximum)}` }));
  }));
}

export function nodesPage(status) {
  return section("Nodes", loadLegend(), paged("nodes", listedNodes(status), 120, nodeCards));
}

export function nodePage(status, name) {
  const node = status.nodes.find((candidate) => candidate.name === name);
  if (!node) return empty(`No agent named ${name} has joined.`);
  const unmanaged = (node.unmanaged ?? []).map((component) => ({ ...component, unmanaged: true }));
  const radios = (status.radios ?? []).filter((radio) => radio.node === name);
  const reservations = status.reservations.filter((reservation) => reservation.node === name);
  const row = (c) => ({
    key: `${fullName(c)} ${c.unmanaged}`,
    cells: [c.unmanaged ? `${c.waveform} (unmanaged)` : link(c.waveform, "waveforms", c.waveform),
      c.unmanaged ? c.name : link(c.name, "waveforms", c.waveform, c.name), badge(componentState(c)), c.pid ?? "–", componentNote(c)],
  });
  const use = coresOf(node);
  const measured = node.connected
    ? [["Load", `${figure(use.load, 2)} cores`], ["Of components", figure(use.componentLoad, 2)], ["Taken by other load", cores(use.taken)]]
    : [["Load", "unknown"]];
  return [
    h("div.title", h("h1", name), badge(nodeState(node)), h("span.note", nodeNote(node))),
    section("Capacity", loadLegend(), h("div.card", loadBar(use), facts(
      ...measured, ["Reserved", `${cores(use.reserved)} cores`], ["Maximum", `${cores(use.maximum)} of ${cores(use.all)}`], ["Memory reserved", `${node.reserved_memory_mb} of ${node.memory_mb} MB`],
      ["Platform", `${node.os_name}/${node.processor_name}`], ["Address", node.address],
      ["Requires", pairs(node.deployer_requires).join(", ") || "–"], ["Labels", pairs(node.labels).join(", ") || "–"]))),
    section("Components", null, paged("components", matching([...componentsOn(status, node), ...unmanaged], componentWords), 100,
      (components) => table(["Waveform", "Component", "State", "#PID", "Note"], components.map(row)))),
    radios.length > 0 && section("Radios", null, radioTable(radios)),
    reservations.length > 0 && section("Reservations", null, reservationTable(reservations)),
    hasDevices(node) && section("Resources", null, resourceTree(node)),
    section("Events", null, eventList(store.events.filter((event) => event.node === name), 10)),
  ];
}
