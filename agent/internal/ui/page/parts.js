// The small pieces that all views share.

import { h } from "./dom.js";
import { tally, toneOf } from "./states.js";
import { store, update } from "./store.js";

export const href = (...steps) => "#/" + steps.map(encodeURIComponent).join("/");
export const link = (text, ...steps) => h("a", { href: href(...steps) }, text);

const clockFormat = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
export const clock = (time) => clockFormat.format(new Date(time));
export const figure = (value, digits = 1) => (value == null ? "–" : value.toFixed(digits));
// Cores are reserved in thousandths, so this rounds nothing away. A measured load is a figure.
export const cores = (value) => value.toFixed(3).replace(/0{1,2}$/, "");
export const milliseconds = (value) => figure(value, value < 1 ? 2 : 1);
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
export const percent = (part, whole) => `${whole > 0 ? Math.min(100, (100 * part) / whole).toFixed(2) : 0}%`;

// withPrefix writes a number as in "1.766 GHz", with at most so many digits.
export function withPrefix(value, unit, digits = 12) {
  const rounded = Number(value.toPrecision(digits));
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(Math.abs(rounded)) / 3)));
  return `${Number((rounded / 1000 ** power).toPrecision(digits))} ${["", "k", "M", "G"][power]}${unit}`;
}

// duration keeps the two largest units, as in "3d4h" or "2m5s".
export function duration(seconds) {
  if (seconds == null) return "–";
  const [days, hours, minutes] = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60].map(Math.floor);
  if (days > 0) return `${days}d${hours}h`;
  if (hours > 0) return `${hours}h${minutes}m`;
  return `${minutes > 0 ? `${minutes}m` : ""}${seconds % 60}s`;
}

export const badge = (state) => h("span.badge", { class: toneOf(state) }, state);
export const empty = (text) => h("p.empty", text);
export const meter = (used, total) => h("span.meter", h("i", { style: `width:${percent(used, total)}` }));
export const legend = (...entries) => h("span.legend", entries.map(([kind, text]) => h("span", h("i", { class: kind }), text)));
export const section = (title, aside, ...content) => h("section", h("header", h("h2", title), aside), ...content);

export function stateBar(states) {
  return h("span.states", tally(states).map(([state, n]) => h("i", { class: toneOf(state), style: `flex-grow:${n}`, title: `${n} ${state}` })));
}

export const stateLegend = (states) => legend(...tally(states).map(([state, n]) => [toneOf(state), `${n} ${state}`]));

// Each row is {key, cells, current}. A heading that begins with # is that of a column of numbers.
// On a narrow screen the style sheet puts each cell's label beside it, in place of the headings.
export function table(headings, rows) {
  const columns = headings.map((heading) => ({ class: heading.startsWith("#") && "number", "data-label": heading.replace("#", "") }));
  return h("div.card.table", h("table",
    h("thead", h("tr", columns.map((column) => h("th", { class: column.class }, column["data-label"])))),
    h("tbody", rows.map(({ key, cells, current }) => h("tr", { key, "aria-current": current && "true" }, cells.map((cell, i) => h("td", columns[i], cell)))))));
}

export const facts = (...pairs) => h("dl.facts", pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))));

export const filterWords = () => store.filter.toLowerCase().split(/\s+/).filter(Boolean);

// matching keeps the items in whose words every word of the filter is found.
export function matching(items, words) {
  const wanted = filterWords();
  if (wanted.length === 0) return items;
  return items.filter((item) => {
    const text = words(item).filter(Boolean).join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word));
  });
}

export const none = (name) => empty(store.filter ? `No ${name} match the filter.` : `No ${name}.`);

// paged draws a list a page at a time, which keeps the updates of a large fleet cheap. The key tells
// lists of the same name apart, and the chosen item is drawn even if it is on a later page or filtered out.
export function paged(name, items, pageSize, draw, { key = name, chosen } = {}) {
  const limit = store.limits.get(key) ?? pageSize;
  const shown = items.slice(0, limit);
  if (chosen && !shown.includes(chosen)) shown.push(chosen);
  if (shown.length === 0) return none(name);
  const lengthen = () => update({ limits: store.limits.set(key, limit + pageSize) });
  return h("div", draw(shown), items.length > shown.length && h("button.more", { onclick: lengthen }, `Show more (${items.length - shown.length} left)`));
}
