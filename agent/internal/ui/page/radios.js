// Radios of both kinds with their holders and tunings, and REDHAWK's devices and services.

import { h } from "./dom.js";
import { componentWords, holderLink } from "./holders.js";
import { badge, link, matching, paged, section, table, withPrefix } from "./parts.js";
import { byNaturalName, componentNote, componentsOf, componentState, fullName, isDevice, tally, toneOf, waveformState, worstFirst } from "./states.js";

// tuning leaves out what nobody has asked for. Of a device it does not name the tuner, as the device picks that itself.
function tuning({ device, listens, tuner, center_frequency, sample_rate, bandwidth }) {
  if (!tuner) return "uses no tuner";
  return [
    listens ? "listens" : !device && tuner, center_frequency && withPrefix(center_frequency, "Hz"),
    sample_rate && withPrefix(sample_rate, "S/s"), bandwidth && `${withPrefix(bandwidth, "Hz")} wide`,
  ].filter(Boolean).join(", ");
}

function describeTuners(radio) {
  const tuners = Object.values(radio.tuners ?? {});
  const counts = tally(tuners.map((tuner) => tuner.type ?? "RX_DIGITIZER")).map(([type, count]) => `${count} ${type}`);
  const [least, most] = [Math.min(...tuners.map((tuner) => tuner.min_frequency ?? 0)), Math.max(...tuners.map((tuner) => tuner.max_frequency ?? Infinity))];
  return [counts.join(", "), Number.isFinite(most) && `${withPrefix(least, "Hz")} to ${withPrefix(most, "Hz")}`].filter(Boolean).join(" · ");
}

export const radioState = (radio) => (radio.problem ? "unavailable" : radio.holders ? "held" : "free");

export function radioTable(radios) {
  const holder = (grant) => h("div", { key: `${grant.holder} ${grant.request}` }, holderLink(grant.holder), " ", h("span.note", tuning(grant)));
  return table(["Radio", "Node", "State", "Tuners", "Holders", "Note"], radios.map((radio) => ({
    key: radio.name,
    cells: [radio.device ? link(radio.name, "waveforms", ...radio.name.split("/")) : radio.name, link(radio.node, "nodes", radio.node), badge(radioState(radio)),
      describeTuners(radio), (radio.holders ?? []).map(holder), radio.problem ?? radio.args],
  })));
}

// heldTuners is the section of a waveform's page, or false if it holds none.
export function heldTuners(waveform) {
  const grants = componentsOf(waveform).flatMap((c) => (c.tuners ?? []).map((grant) => ({ component: c.name, ...grant })));
  return grants.length > 0 && section("Tuners", null, paged("tuners", grants, 12, (shown) =>
    table(["Component", "Request", "Radio", "Node", "Tuning"], shown.map((grant) => ({
      key: `${grant.component} ${grant.request}`,
      cells: [grant.component, grant.request, link(grant.radio, "radios"), link(grant.node, "nodes", grant.node), tuning(grant)],
    })))));
}

export function radiosPage(status) {
  const radios = matching(status.radios ?? [], (radio) => [`radio ${radio.name}`, radio.node, radio.args, radioState(radio), radio.problem, ...(radio.holders ?? []).map((grant) => grant.holder)])
    .toSorted(byNaturalName).sort(worstFirst((radio) => (radio.problem ? "warn" : "good")));
  const devices = matching(status.waveforms.filter(isDevice), (device) => [device.name, waveformState(device), ...componentsOf(device).flatMap(componentWords)])
    .toSorted(byNaturalName).sort(worstFirst((device) => toneOf(waveformState(device))));
  const rows = (device) => componentsOf(device).map((c) => ({
    key: fullName(c),
    cells: [link(device.name, "waveforms", device.name), link(c.name, "waveforms", device.name, c.name), link(c.node, "nodes", c.node), badge(componentState(c)), c.pid ?? "–", c.restarts, componentNote(c)],
  }));
  return [
    section("Radios", null, paged("radios", radios, 100, radioTable)),
    section("REDHAWK devices and services", null, paged("devices", devices, 50, (shown) =>
      table(["Device", "Component", "Node", "State", "#PID", "#Restarts", "Note"], shown.flatMap(rows)))),
  ];
}
