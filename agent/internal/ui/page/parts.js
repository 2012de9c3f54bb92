// The small pieces that all views share.

import { h } from "./dom.js";
import { tally, toneOf } from "./states.js";
import { store, update } from "./store.js";

export const href = (...steps) => "#/" + steps.map(encodeURIComponent).join("/");
export const link = (text, ...steps) => h("a", { href: href(...steps) }, text);

const clockFormat = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
export const clock = (time) => clockFormat.format(new Date(time));
export const figure = (value, digits = 1) => (value == null ? "–" : value.toFixed(digits));
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
export const shorten = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
export const percent = (part, whole) => `${whole > 0 ? Math.min(100, (100 * part) / whole).toFixed(2) : 0}%`;

export const badge = (state) => h("span.badge", { class: toneOf(state) }, state);
export const empty = (text) => h("p.empty", text);
export const meter = (used, total) => h("span.meter", h("i", { style: `width:${percent(used, total)}` }));
export const legend = (...entries) => h("span.legend", entries.map(([kind, text]) => h("span", h("i", { class: kind }), text)));
export const section = (title, aside, ...content) => h("section", h("header", h("h2", title), aside), content);

export const troubleList = (troubles) => h("ul.card.troubles", troubles.map(({ state, name, why, at }) => h("li", link(name, ...at), badge(state), h("span.note", why))));

// duration keeps the two largest units, as in "3d4h" or "2m5s".
export function duration(seconds) {
  if (seconds == null) return "–";
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days > 0) return `${days}d${hours}h`;
  if (hours > 0) return `${hours}h${minutes}m`;
  return `${minutes > 0 ? `${minutes}m` : ""}${seconds % 60}s`;
}

export function stateBar(states) {
  return h("span.states", tally(states).map(([state, n]) => h("i", { class: toneOf(state), style: `flex-grow:${n}`, title: `${n} ${state}` })));
}

export const stateLegend = (states) => legend(...tally(states).map(([state, n]) => [toneOf(state), `${n} ${state}`]));

// A heading that begins with # is that of a column of numbers.
export function table(headings, rows) {
  const align = (i) => (headings[i].startsWith("#") ? "number" : null);
  return h("div.card.table", h("table",
    h("thead", h("tr", headings.map((heading, i) => h("th", { class: align(i) }, heading.replace("#", ""))))),
    h("tbody", rows.map(({ cells, current }) => h("tr", { "aria-current": current && "true" }, cells.map((cell, i) => h("td", { class: align(i) }, cell)))))));
}

export const facts = (...pairs) => h("dl.facts", pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))));

// matching keeps the items in whose words every word of the filter is found.
export function matching(items, words) {
  const wanted = store.filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return items;
  return items.filter((item) => {
    const text = words(item).join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
}

// paged draws a list a page at a time, which keeps the updates of a large fleet cheap.
export function paged(name, items, pageSize, draw) {
  if (items.length === 0) return empty(store.filter ? `No ${name} match the filter.` : `No ${name}.`);
  const limit = store.limits.get(name) ?? pageSize;
  const lengthen = () => update({ limits: store.limits.set(name, limit + pageSize) });
  return h("div", draw(items.slice(0, limit)), items.length > limit && h("button.more", { onclick: lengthen }, `Show more (${items.length - limit} left)`));
}
