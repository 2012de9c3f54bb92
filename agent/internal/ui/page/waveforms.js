// Waveforms: their cards, and the page of one.

import { h } from "./dom.js";
import { eventList } from "./events.js";
import { connectionsSection } from "./flows.js";
import { graph } from "./graph.js";
import { componentWords, usesOf } from "./holders.js";
import { logSection } from "./log.js";
import { badge, count, duration, empty, facts, figure, link, matching, paged, section, table } from "./parts.js";
import { heldTuners } from "./radios.js";
import { signalSection } from "./signal.js";
import { byNaturalName, componentNote, componentsOf, componentState, isDevice, isTrouble, toneOf, waveformState, worstFirst } from "./states.js";
import { store } from "./store.js";
import { troubleList, troublesOf } from "./troubles.js";

// A waveform that the domain calls running can still have a component that is unwell.
function toneOfWaveform(waveform, troubles) {
  const tone = toneOf(waveformState(waveform));
  return troubles.length > 0 && !isTrouble(tone) ? toneOf(troubles[0].state) : tone;
}

export function listedWaveforms(status) {
  const words = (waveform) => [waveform.name, waveformState(waveform), ...componentsOf(waveform).flatMap(componentWords)];
  const listed = matching(status.waveforms.filter((waveform) => !isDevice(waveform)), words);
  // Flows do not count in the order, since the order decides which waveforms are measured.
  const tones = new Map(listed.map((waveform) => [waveform, toneOfWaveform(waveform, troublesOf(waveform).filter(({ state }) => state !== "blocked"))]));
  return listed.toSorted(byNaturalName).sort(worstFirst((waveform) => tones.get(waveform)));
}

function summary(waveform) {
  const components = componentsOf(waveform);
  if (waveform.rollout) return `waiting for ${waveform.rollout}`;
  return `${count(components.length, "component")} on ${count(new Set(components.map((c) => c.node)).size, "node")}`;
}

// badges adds the worst trouble to a status that does not tell of it.
function badges(waveform, troubles) {
  const state = waveformState(waveform);
  return h("span.badges", troubles.length > 0 && !isTrouble(toneOf(state)) && badge(troubles[0].state), badge(state));
}

function waveformCard(waveform) {
  const troubles = troublesOf(waveform);
  return h("div.card.waveform", { key: waveform.name, "data-waveform": waveform.name, class: toneOfWaveform(waveform, troubles) },
    h("header", h("h3", link(waveform.name, "waveforms", waveform.name)), h("span.note", { title: summary(waveform) }, summary(waveform)), badges(waveform, troubles)),
    graph(waveform));
}

export const waveformCards = (waveforms) => h("div.waveforms", waveforms.map(waveformCard));

export const waveformsPage = (status) => section("Waveforms", null, paged("waveforms", listedWaveforms(status), 30, waveformCards));

// shownComponent is the one whose log is on show: the chosen one, or else the one that is worst off, or else one that runs.
export function shownComponent(waveform, chosen) {
  const components = componentsOf(waveform);
  return chosen ?? troublesOf(waveform)[0]?.component ?? (components.find((c) => c.pid) ?? components[0])?.name;
}

function componentsSection(waveform, metrics, selected) {
  const components = componentsOf(waveform);
  const row = (c) => {
    const usage = (c.pid && metrics[c.name]) || {};
    const uses = usesOf(c).map(({ text, at }) => h("span.chip", link(text, ...at)));
    return {
      key: c.name, current: c.name === selected,
      cells: [link(c.name, "waveforms", waveform.name, c.name), link(c.node, "nodes", c.node), badge(componentState(c)), c.pid ?? "–", figure(usage.cores, 2), figure(usage.memory),
        usage.processes ?? "–", usage.threads ?? "–", usage.files ?? "–", c.crashes, c.restarts, duration(c.uptime_seconds),
        uses.length > 0 && h("span.holders", uses), componentNote(c)],
    };
  };
  const headings = ["Component", "Node", "State", "#PID", "#Cores", "#Memory MB", "#Processes", "#Threads", "#Files", "#Crashes", "#Restarts", "#Uptime", "Uses", "Note"];
  return section("Components", null, paged("components", matching(components, componentWords), 12, (shown) => table(headings, shown.map(row)),
    { chosen: components.find((c) => c.name === selected) }));
}

export function waveformPage(status, name, chosen) {
  const waveform = status.waveforms.find((candidate) => candidate.name === name);
  if (!waveform) return empty(`The domain has no waveform named ${name}.`);
  const selected = shownComponent(waveform, chosen);
  const { components: metrics = {}, application_utilization: total } = (store.metrics?.of === name && store.metrics.value) || {};
  const troubles = troublesOf(waveform);
  return [
    h("div.title", h("h1", name), badges(waveform, troubles), h("span.note", summary(waveform)),
      facts(["Cores", figure(total?.cores, 2)], ["Memory", total?.valid ? `${figure(total.memory)} MB` : "–"], ["Processes", total?.processes ?? "–"], ["Threads", total?.threads ?? "–"])),
    troubles.length > 0 && section("Needs attention", null, paged("waveform troubles", troubles, 5, troubleList)),
    h("div.card.stage", graph(waveform, { metrics, selected })),
    signalSection(waveform, selected),
    componentsSection(waveform, metrics, selected),
    selected && logSection(waveform, selected),
    connectionsSection(waveform),
    heldTuners(waveform),
    section("Events", null, eventList(store.events.filter((event) => event.waveform === name), 10)),
  ];
}
