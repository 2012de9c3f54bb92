// The frame of the page, and which view the address selects.

import { h, render } from "./dom.js";
import { eventsPage } from "./events.js";
import { filerPage, filersPage } from "./filers.js";
import { waveformsToMeasure } from "./flows.js";
import { keepingFocus, reveal } from "./focus.js";
import { narrowScreen } from "./graph.js";
import { isLogHeld } from "./log.js";
import { nodePage, nodesPage } from "./nodes.js";
import { overviewPage } from "./overview.js";
import { clock, empty, href } from "./parts.js";
import { radiosPage } from "./radios.js";
import { resourcesPage } from "./resources.js";
import { changes, startPolling, store, update } from "./store.js";
import { allTroubles } from "./troubles.js";
import { shownComponent, waveformPage, waveformsPage } from "./waveforms.js";

const TABS = [
  { path: "", title: "Overview", all: overviewPage, hasGraphs: true },
  { path: "nodes", title: "Nodes", all: nodesPage, one: nodePage },
  { path: "waveforms", title: "Waveforms", all: waveformsPage, one: waveformPage, hasGraphs: true },
  { path: "radios", title: "Radios", all: radiosPage },
  { path: "resources", title: "Resources", all: resourcesPage },
  { path: "filers", title: "Filers", all: filersPage, one: filerPage },
  { path: "events", title: "Events", all: eventsPage },
];

// route reads an address such as #/waveforms/fm/demod.
function route() {
  try {
    const [path, name, component] = location.hash.slice(2).split("/").map((step) => decodeURIComponent(step) || undefined);
    return { tab: TABS.find((tab) => tab.path === path) ?? TABS[0], name, component };
  } catch {
    return { tab: TABS[0] };
  }
}

function banner() {
  const { failure, status, updated } = store;
  if (!failure) return status?.problem && h("div.alert.warn", { role: "alert" }, h("b", "The domain is in trouble."), ` ${status.problem}`);
  const age = updated ? ` What is shown is from ${clock(updated)}.` : "";
  const say = (headline, advice) => h("div.alert.bad", { role: "alert" }, h("b", headline), ` ${advice}${age}`, failure.message && h("small", { title: failure.message }, failure.message));
  switch (failure.code) {
    case "no_server": return say("rh-agent ui does not answer.", "If it has ended, start it again and open the new address.");
    case "unauthenticated": case "expired": case "forbidden": return say("The domain refuses the token.", "Start rh-agent ui with a current viewer, planner or operator token.");
    default: return say("The domain cannot be reached.", "Components run on without it, and this page keeps trying.");
  }
}

function topBar(current) {
  const [tone, contact] = store.failure ? ["bad", "Offline"] : store.status ? ["good", "Live"] : ["wait", "Connecting"];
  return h("header.top", h("a.brand", { href: href() }, h("img", { src: "icon.svg", alt: "" }), "rh-agent"),
    h("nav", TABS.map((tab) => h("a", { href: href(tab.path), "aria-current": tab === current && "page" }, tab.title))),
    h("input", { type: "search", placeholder: "Filter", title: "Filter by name, state, label or holder", "aria-label": "Filter", value: store.filter, oninput: (event) => update({ filter: event.target.value }) }),
    h("span.badge.contact", { class: tone }, contact));
}

let place = route();
// isArriving is set from a link to a component until its row has been shown.
let isArriving = Boolean(place.component);

function draw() {
  const { tab, name, component } = place;
  const { status, failure } = store;
  const content = status ? (name && tab.one ? tab.one : tab.all)(status, name, component) : !failure && empty("Asking the domain…");
  const page = [h("div.pinned", topBar(tab), banner()), h("main.stack", { key: `${tab.path}/${name}`, class: failure && "stale" }, content)];
  keepingFocus(() => render(page, document.getElementById("page")));
  const row = isArriving && document.querySelector("tr[aria-current]");
  if (row) reveal(row);
  if (status) isArriving = false;
  const notice = failure ? "offline" : status && allTroubles(status).length;
  document.title = `${notice ? `(${notice}) ` : ""}${name ?? tab.title} · rh-agent`;
}

// Each entry of the browser's history has its own filter and lengths of lists.
function saveView() {
  const { filter, limits } = store;
  if (history.state?.filter !== filter || JSON.stringify(history.state.limits) !== JSON.stringify([...limits])) history.replaceState({ filter, limits: [...limits] }, "");
}

function restoreView({ filter = "", limits = [] }) {
  Object.assign(store, { filter, limits: new Map(limits) });
}

let frame = 0;
changes.addEventListener("change", () => {
  saveView();
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
});
narrowScreen.addEventListener("change", draw);

// An entry without a state is new. Choosing another component of the same waveform keeps the reader's place.
addEventListener("popstate", ({ state }) => {
  const before = place;
  place = route();
  isArriving = !state && Boolean(place.component);
  if (state) {
    restoreView(state);
  } else if (before.tab !== place.tab || before.name !== place.name) {
    restoreView({});
    scrollTo(0, 0);
  }
  saveView();
  // The browser restores the scroll position right after this event, so the view has to be there by then.
  draw();
});

restoreView(history.state ?? {});
draw();
startPolling(() => {
  const { tab, name, component } = place;
  if (!tab.hasGraphs) return {};
  if (!name) return { measured: waveformsToMeasure(store.status) };
  const waveform = store.status.waveforms.find((candidate) => candidate.name === name);
  if (!waveform) return {};
  const shown = shownComponent(waveform, component);
  return { waveform: name, component: !isLogHeld(name, shown) && shown, measured: waveform.edges ? [name] : [] };
});
