// Waveforms: their cards, and the page of one with its metrics and logs.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { graph } from "./graph.js";
import { badge, clock, count, duration, empty, facts, figure, link, matching, paged, section, table, troubleList } from "./parts.js";
import { heldTuners } from "./radios.js";
import { byNaturalName, componentsOf, isDevice, toneOf, troublesOf, waveformState, worstFirst } from "./states.js";
import { store } from "./store.js";

export function listedWaveforms(status) {
  const words = (waveform) => [waveform.name, waveformState(waveform), ...(waveform.components ?? []).flatMap((c) => [c.name, c.node, c.state])];
  return matching(status.waveforms.filter((waveform) => !isDevice(waveform)), words).toSorted(byNaturalName).sort(worstFirst((waveform) => toneOf(waveformState(waveform))));
}

function summary(waveform) {
  const components = componentsOf(waveform);
  if (waveform.rollout) return `waiting for ${waveform.rollout}`;
  return `${count(components.length, "component")} on ${count(new Set(components.map((c) => c.node)).size, "node")}`;
}

export function waveformCard(waveform) {
  return h("div.card.waveform", { "data-waveform": waveform.name, class: toneOf(waveformState(waveform)) },
    h("header", h("h3", link(waveform.name, "waveforms", waveform.name)), h("span.note", summary(waveform)), badge(waveformState(waveform))),
    graph(waveform));
}

export function waveformsPage(status) {
  return section("Waveforms", null, paged("waveforms", listedWaveforms(status), 30, (waveforms) => h("div.grid.waveforms", waveforms.map(waveformCard))));
}

// shownComponent is the one whose log is on show: the chosen one, or else the first that is worst off.
export function shownComponent(status, name, chosen) {
  const waveform = status?.waveforms.find((candidate) => candidate.name === name);
  return chosen ?? (waveform && componentsOf(waveform).sort(worstFirst((c) => (toneOf(c.state) === "bad" ? "bad" : c.pid ? "good" : "idle")))[0]?.name);
}

export function waveformPage(status, name, chosen) {
  const waveform = status.waveforms.find((candidate) => candidate.name === name);
  if (!waveform) return empty(`The domain has no waveform named ${name}.`);
  const selected = shownComponent(status, name, chosen);
  const metrics = store.metrics?.of === name ? store.metrics.value : null;
  const total = metrics?.application_utilization;
  const troubles = troublesOf(waveform);
  const row = (c) => {
    const usage = metrics?.components[c.name] ?? {};
    return {
      current: c.name === selected,
      cells: [link(c.name, "waveforms", name, c.name), link(c.node, "nodes", c.node), badge(c.state), c.pid ?? "–", figure(usage.cores, 2), figure(usage.memory),
        usage.processes ?? "–", usage.threads ?? "–", usage.files ?? "–", c.crashes, c.restarts, duration(c.uptime_seconds),
        [c.cause, ...c.unenforced ?? []].filter(Boolean).join("; ")],
    };
  };
  return [
    h("div.title", h("h1", name), badge(waveformState(waveform)), h("span.note", summary(waveform)),
      total?.valid && facts(["Cores", figure(total.cores, 2)], ["Memory", `${figure(total.memory)} MB`], ["Processes", total.processes], ["Threads", total.threads])),
    troubles.length > 0 && section("Needs attention", null, paged("waveform troubles", troubles, 5, troubleList)),
    h("div.card.stage", graph(waveform, { metrics: metrics?.components, selected, zoom: 1.3, least: 0.8 })),
    section("Components", null, paged("components", matching(componentsOf(waveform), (c) => [c.name, c.node, c.state]), 12, (components) =>
      table(["Component", "Node", "State", "#PID", "#Cores", "#Memory MB", "#Processes", "#Threads", "#Files", "#Crashes", "#Restarts", "#Uptime", "Last failure"], components.map(row)))),
    heldTuners(waveform),
    selected && section(`Log of ${selected}`, isLogHeld(name, selected) && h("span.note", "Held while you scroll back or select"), log(`${name}/${selected}`)),
    section("Events", null, eventList(store.events.filter((event) => event.waveform === name), 10)),
  ];
}

// isLogHeld reports whether new lines would move what the reader is at.
export function isLogHeld(waveform, component) {
  const element = store.log?.of === `${waveform}/${component}` && document.querySelector(".log");
  return Boolean(element) && (element.scrollTop < -4 || (!getSelection().isCollapsed && element.contains(getSelection().anchorNode)));
}

function log(of) {
  if (store.log?.of !== of) return empty("Reading…");
  const { value, failure } = store.log;
  if (failure?.code === "forbidden") {
    return empty("A viewer token may not read logs, which can hold secrets, and one with a prefix reads only its own waveforms' logs. To see them, start rh-agent ui with the planner or operator token.");
  }
  if (failure) return empty(`The log cannot be read: ${failure.message ?? "rh-agent ui does not answer"}.`);
  return value ? h("div.log", { tabindex: 0 }, h("pre", value.map(logLine))) : empty("It has written nothing yet.");
}

// The style sheet shows the times and the marks, so that a selection holds only what the component wrote.
function logLine({ time, text, mark }) {
  const attributes = { "data-time": time && clock(time), title: time };
  return mark ? h("span", { ...attributes, "data-mark": text }) : h("span", attributes, text);
}
