// The frame of the page, and which view the address selects.

import { h, render } from "./dom.js";
import { eventsPage } from "./events.js";
import { filersPage } from "./filers.js";
import { nodePage, nodesPage } from "./nodes.js";
import { overviewPage, troubles } from "./overview.js";
import { clock, empty, href } from "./parts.js";
import { radiosPage } from "./radios.js";
import { resourcesPage } from "./resources.js";
import { changes, startPolling, store, update } from "./store.js";
import { isLogHeld, shownComponent, waveformPage, waveformsPage } from "./waveforms.js";

const TABS = [
  { path: "", title: "Overview", all: overviewPage },
  { path: "nodes", title: "Nodes", all: nodesPage, one: nodePage },
  { path: "waveforms", title: "Waveforms", all: waveformsPage, one: waveformPage },
  { path: "radios", title: "Radios", all: radiosPage },
  { path: "resources", title: "Resources", all: resourcesPage },
  { path: "filers", title: "Filers", all: filersPage },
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
  const say = (headline, advice) => h("div.alert.bad", { role: "alert" }, h("b", headline), ` ${advice}${age}`, failure.message && h("small", failure.message));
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
    h("input", { type: "search", placeholder: "Filter by name, state or label", "aria-label": "Filter", value: store.filter, oninput: (event) => update({ filter: event.target.value }) }),
    h("span.badge.contact", { class: tone }, contact));
}

function draw() {
  const { tab, name, component } = route();
  const { status, failure } = store;
  const content = status ? (name && tab.one ? tab.one : tab.all)(status, name, component) : !failure && empty("Asking the domain…");
  render([h("div.pinned", topBar(tab), banner()), h("main.stack", { key: `${tab.path}/${name}`, class: failure && "stale" }, content)], document.getElementById("page"));
  const notice = failure ? "offline" : status && troubles(status).length;
  document.title = `${notice ? `(${notice}) ` : ""}${name ?? tab.title} · rh-agent`;
}

let frame = 0;
changes.addEventListener("change", () => {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
});

// Choosing another component of the same waveform keeps the reader's place.
let place = route();
addEventListener("hashchange", () => {
  const [before, now] = [place, (place = route())];
  if (before.tab === now.tab && before.name === now.name) return update({});
  scrollTo(0, 0);
  update({ filter: "", limits: new Map() });
});

draw();
startPolling(() => {
  const { tab, name, component } = route();
  if (tab.one !== waveformPage || !name) return {};
  const shown = shownComponent(store.status, name, component);
  return { waveform: name, component: !isLogHeld(name, shown) && shown };
});
