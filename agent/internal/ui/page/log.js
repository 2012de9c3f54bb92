// The end of a component's log.

import { h } from "./dom.js";
import { clock, empty, section } from "./parts.js";
import { componentsOf } from "./states.js";
import { store } from "./store.js";

// isLogHeld reports whether new lines would move what the reader is at.
export function isLogHeld(waveform, component) {
  const element = store.log?.of === `${waveform}/${component}` && document.querySelector(".log");
  return Boolean(element) && (element.scrollTop < -4 || (!getSelection().isCollapsed && element.contains(getSelection().anchorNode)));
}

export function logSection(waveform, name) {
  const component = componentsOf(waveform).find((c) => c.name === name);
  return section(`Log of ${name}`, isLogHeld(waveform.name, name) && h("span.note", "Held while you scroll back or select"),
    component ? log(component) : empty(`${waveform.name} has no component named ${name}.`));
}

function log({ waveform, name, node, state, pid, cause }) {
  if (state === "node_down") return empty(`Its log is on ${node}, which is down.`);
  if (store.log?.of !== `${waveform}/${name}`) return empty("Reading…");
  const { value, failure } = store.log;
  if (failure?.code === "forbidden") {
    return empty("A viewer token may not read logs, which can hold secrets, and one with a prefix reads only its own waveforms' logs. To see them, start rh-agent ui with the planner or operator token.");
  }
  if (failure?.code === "not_found" && !pid) return empty(`${name} has not been launched, so it has no log yet.${cause ? ` It ${cause}.` : ""}`);
  if (failure) return empty(`The log cannot be read: ${failure.message ?? "rh-agent ui does not answer"}.`);
  return value ? h("div.log", { tabindex: 0 }, h("pre", value.map(logLine))) : empty("It has written nothing yet.");
}

// The style sheet shows the times and the marks, so that a selection holds only what the component wrote.
function logLine({ time, text, mark }) {
  const attributes = { "data-time": time && clock(time), title: time };
  return mark ? h("span", { ...attributes, "data-mark": text }) : h("span", attributes, text);
}
