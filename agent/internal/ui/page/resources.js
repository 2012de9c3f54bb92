// What work can hold: licences, reservations and the nodes' trees of resource providers.

import { h } from "./dom.js";
import { holderChips, holdersIn } from "./holders.js";
import { badge, cores, link, matching, meter, paged, section, table } from "./parts.js";
import { sum } from "./states.js";

const ABSENT_SHOWN = 24;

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

const share = (used, total, write = String) => h("span.share", meter(used, total), h("span.used", `${write(used)} of ${write(total)}`));

function inventory(provider, name, { used, capacity, excluded, holders, absent_devices: absent }) {
  return h("div.inventory", { key: name }, h("code", name), share(used, capacity), h("div",
    holderChips(`${provider} ${name}`, holdersIn(holders, (units) => `[${units}]`)),
    absent && h("p.note", `absent: ${absent.slice(0, ABSENT_SHOWN).join(", ")}${absent.length > ABSENT_SHOWN ? " and more" : ""}`),
    excluded && h("p.note", excluded)));
}

export function resourceTree(node) {
  const children = Map.groupBy(node.providers, (provider) => provider.parent);
  const branch = (parent) => children.has(parent) && h("ul", children.get(parent).map((provider) => h("li", { key: provider.name },
    h("div.provider",
      h("div", h("b", provider.name), h("span.note", [contentNote(provider), ...(provider.traits ?? [])].filter(Boolean).join(" · "))),
      h("div", Object.entries(provider.inventories ?? {}).map(([name, status]) => inventory(`${node.name} ${provider.name}`, name, status)))),
    branch(provider.name))));
  return h("div.card.tree", { key: node.name }, h("header", h("h3", link(node.name, "nodes", node.name))), branch(undefined));
}

const title = ({ name, retired }) => [h("b", name), retired && [" ", badge("retired")]];

const serverNote = ({ free, pending, problem }) => problem ?? (free === undefined ? "" : `${free} free, ${pending} pending`);

function licenseTable(licenses) {
  return table(["Licence", "Used", "Server", "Held by", "Queued"], licenses.map((pool) => ({
    key: pool.name,
    cells: [title(pool), share(pool.used, pool.total), serverNote(pool), holderChips(`holders of ${pool.name}`, holdersIn(pool.holders, (n) => `×${n}`)),
      holderChips(`queue of ${pool.name}`, (pool.queued ?? []).map((name) => ({ name })))],
  })));
}

export function reservationTable(reservations) {
  return table(["Reservation", "Node", "Cores", "Used by"], reservations.map((r) => ({
    key: r.name,
    cells: [title(r), link(r.node, "nodes", r.node), share(sum(Object.values(r.users ?? {}), (drawn) => drawn), r.cpu_cores, cores),
      holderChips(`users of ${r.name}`, holdersIn(r.users, cores))],
  })));
}

export function resourcesPage(status) {
  const licenses = matching(status.licenses ?? [], (pool) => [`licence ${pool.name}`, ...Object.keys(pool.holders ?? {}), ...(pool.queued ?? [])]);
  const reservations = matching(status.reservations, (r) => [`reservation ${r.name}`, r.node, ...Object.keys(r.users ?? {})]);
  const trees = matching(status.nodes.filter(hasDevices), (node) => [node.name, ...node.providers.flatMap((provider) => [provider.name, ...(provider.traits ?? []),
    ...Object.entries(provider.inventories ?? {}).flatMap(([name, { holders }]) => [name, ...Object.keys(holders ?? {})])])]);
  return [
    section("Licences", null, paged("licences", licenses, 20, licenseTable)),
    section("Reservations", null, paged("reservations", reservations, 20, reservationTable)),
    section("Devices", null, paged("resource trees", trees, 20, (nodes) => h("div.stack", nodes.map(resourceTree)))),
  ];
}
