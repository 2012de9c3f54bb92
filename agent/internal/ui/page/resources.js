// What work can hold: the nodes' trees of resource providers, reservations and licences.

import { h } from "./dom.js";
import { figure, link, matching, meter, paged, section, table } from "./parts.js";

const HOLDERS_SHOWN = 24;

// Every node has NUMA cells, which are of interest only once they are used.
export function hasDevices(node) {
  return (node.providers ?? []).some((provider) => !/^numa\d+$/.test(provider.name) || provider.inventories?.MEMORY_MB?.used > 0);
}

function contentNote({ pending, content }) {
  if (pending) return "not programmed yet";
  if (!content) return "";
  if (content.unknown) return content.failed ? "programming failed" : "content unknown";
  return content.accelerator ? `programmed with ${content.accelerator}` : "empty";
}

function inventory([name, { used, capacity, excluded, holders, absent_devices: absent }]) {
  const held = Object.entries(holders ?? {});
  return h("div.inventory", h("code", name), meter(used, capacity), h("span.used", `${used} of ${capacity}`),
    h("span.holders",
      held.slice(0, HOLDERS_SHOWN).map(([holder, units]) => h("span.chip", link(holder, "waveforms", ...holder.split("/")), ` [${units}]`)),
      held.length > HOLDERS_SHOWN && h("span.note", `and ${held.length - HOLDERS_SHOWN} more`),
      absent && h("span.note", `absent: ${absent.slice(0, HOLDERS_SHOWN).join(", ")}${absent.length > HOLDERS_SHOWN ? " and more" : ""}`),
      excluded && h("span.note", excluded)));
}

export function resourceTree(node) {
  const children = Map.groupBy(node.providers, (provider) => provider.parent);
  const branch = (parent) => children.has(parent) && h("ul", children.get(parent).map((provider) => h("li",
    h("div.provider",
      h("div", h("b", provider.name), h("span.note", [contentNote(provider), ...(provider.traits ?? [])].filter(Boolean).join(" · "))),
      h("div", Object.entries(provider.inventories ?? {}).map(inventory))),
    branch(provider.name))));
  return h("div.card.tree", h("header", h("h3", link(node.name, "nodes", node.name))), branch(undefined));
}

export function resourcesPage(status) {
  const words = (node) => [node.name, ...node.providers.flatMap((provider) => [provider.name, ...(provider.traits ?? []),
    ...Object.entries(provider.inventories ?? {}).flatMap(([name, { holders }]) => [name, ...Object.keys(holders ?? {})])])];
  const retired = (item) => item.retired && "retired";
  return [
    section("Devices", null, paged("resource trees", matching(status.nodes.filter(hasDevices), words), 20, (nodes) => h("div.stack", nodes.map(resourceTree)))),
    h("div.grid.halves",
      section("Reservations", null, paged("reservations", matching(status.reservations, (r) => [r.name, r.node]), 50, (reservations) =>
        table(["Name", "Node", "#Cores", ""], reservations.map((r) => ({ cells: [r.name, link(r.node, "nodes", r.node), figure(r.cpu_cores), retired(r)] }))))),
      section("Licences", null, paged("licences", matching(status.licenses ?? [], (l) => [l.name]), 50, (licenses) =>
        table(["Name", "Held", "#Used", ""], licenses.map((l) => ({ cells: [l.name, meter(l.used, l.total), `${l.used} of ${l.total}`, retired(l)] })))))),
  ];
}
