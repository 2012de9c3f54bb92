// Who holds what: the lists of a resource's holders, and the other way round, what each component uses.

import { h } from "./dom.js";
import { filterWords, link } from "./parts.js";
import { byNaturalName, componentsOf, componentState, fullName } from "./states.js";
import { remembered, store, update } from "./store.js";

const HOLDERS_SHOWN = 12;

// componentsByName has the components of all waveforms, by names such as "fm/demod".
export const componentsByName = remembered((status) => new Map(status.waveforms.flatMap(componentsOf).map((c) => [fullName(c), c])));

// holderLink gives only the text for a holder that the domain has no record of.
export function holderLink(name) {
  const component = componentsByName(store.status).get(name);
  return component ? link(name, "waveforms", component.waveform, component.name) : name;
}

// soughtFirst moves the holders that the filter names to the front, so that a long list does not hide them.
function soughtFirst(holders) {
  const words = filterWords();
  const isSought = ({ name }) => words.some((word) => name.toLowerCase().includes(word));
  return holders.toSorted((a, b) => isSought(b) - isSought(a));
}

// holderChips draws holders, each {name, detail}. The key tells this list from the others of the view.
export function holderChips(key, holders) {
  const limit = store.limits.get(key) ?? HOLDERS_SHOWN;
  const lengthen = () => update({ limits: store.limits.set(key, 4 * limit) });
  return holders.length > 0 && h("span.holders",
    soughtFirst(holders).slice(0, limit).map(({ name, detail }) => h("span.chip", { key: name }, holderLink(name), detail && ` ${detail}`)),
    holders.length > limit && h("button.more", { onclick: lengthen }, `and ${holders.length - limit} more`));
}

// holdersIn turns a map of amounts by name into holders.
export const holdersIn = (amounts, describe) => Object.entries(amounts ?? {}).map(([name, amount]) => ({ name, detail: describe(amount) })).sort(byNaturalName);

const usesByComponent = remembered((status) => {
  const uses = (holders, text, ...at) => holders.map((holder) => ({ holder, text, at }));
  const inventories = status.nodes.flatMap((node) => (node.providers ?? []).flatMap((provider) =>
    Object.entries(provider.inventories ?? {}).flatMap(([name, { holders }]) => uses(Object.keys(holders ?? {}), `${name} of ${provider.name}`, "nodes", node.name))));
  return Map.groupBy([
    ...(status.filers ?? []).flatMap((filer) => uses(filer.jobs ?? [], `filer ${filer.name}`, "filers", filer.name)),
    ...(status.licenses ?? []).flatMap((pool) => uses([...Object.keys(pool.holders ?? {}), ...(pool.queued ?? [])], `licence ${pool.name}`, "resources")),
    ...status.reservations.flatMap((reservation) => uses(Object.keys(reservation.users ?? {}), `reservation ${reservation.name}`, "resources")),
    ...(status.radios ?? []).flatMap((radio) => uses([...new Set(radio.holders?.map((grant) => grant.holder))], `radio ${radio.name}`, "radios")),
    ...inventories,
  ], (use) => use.holder);
});

// usesOf lists what a component holds or is queued for, each as {text, at}.
export const usesOf = (component) => usesByComponent(store.status).get(fullName(component)) ?? [];

// componentWords are those by which the filter finds a component, and what it is part of.
export const componentWords = (c) => [fullName(c), c.node, c.state, componentState(c), ...usesOf(c).map((use) => use.text)];
