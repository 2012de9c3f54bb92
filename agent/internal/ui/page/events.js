// Events, the newest first.

import { h } from "./dom.js";
import { clock, matching, paged, section } from "./parts.js";
import { eventTone } from "./states.js";
import { store } from "./store.js";

function eventRow(event) {
  const time = new Date(event.time);
  const isToday = time.toDateString() === new Date().toDateString();
  return h("li", { key: event.sequence, class: eventTone(event) },
    h("time", { datetime: event.time, title: event.time }, isToday ? clock(time) : `${time.toLocaleDateString()} ${clock(time)}`),
    h("i"), h("code", event.kind), h("span", event.message, event.by ? h("small.by", ` by ${event.by}`) : null));
}

export function eventList(events, pageSize) {
  return paged("events", matching(events, (event) => [event.kind, event.message, event.by, event.node, event.filer, [event.waveform, event.component].join("/")]).toReversed(), pageSize, (shown) => h("ol.card.events", shown.map(eventRow)));
}

export const eventsPage = () => section("Events", null, eventList(store.events, 200));
