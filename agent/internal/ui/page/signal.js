// The BulkIO outputs of a component, and the live spectrum of the one that the user picks.

import { Component, createRef, h } from "./dom.js";
import { section, withPrefix } from "./parts.js";
import { frequencyText, levelText, peakOf, Plot } from "./spectrum.js";
import { read } from "./store.js";

const SPECTRUM_MS = 100;
const RETRY_MS = 1000;
const OUTPUTS_MS = 5000;
// A stream that has sent nothing for this long is marked as silent.
const SILENT_MS = 2000;

export const signalSection = (waveform, component) =>
  Boolean(component) && h(Outputs, { key: `${waveform.name}/${component}`, waveform: waveform.name, component });

// Polling calls step while the view is on show. Each step returns the milliseconds until the next, or null after the last.
class Polling extends Component {
  async componentDidMount() {
    for (let pause = 0; pause !== null && !this.gone; ) {
      pause = document.hidden ? RETRY_MS : await this.step();
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  componentWillUnmount() {
    this.gone = true;
  }
}

const outputName = ({ port, allocation }) => (allocation ? `${port} for ${allocation}` : port);

// Outputs taps nothing until it is asked to, since a tap costs the component a call for each packet.
class Outputs extends Polling {
  state = { outputs: [], watched: null };

  async step() {
    const { value, failure } = await read("outputs", { waveform: this.props.waveform, component: this.props.component });
    if (value) this.setState({ outputs: value.toSorted((a, b) => outputName(a).localeCompare(outputName(b))) });
    // A plain program has no ports, and a viewer token may not see them.
    return ["invalid", "forbidden"].includes(failure?.code) ? null : OUTPUTS_MS;
  }

  render({ waveform, component }, { outputs, watched }) {
    const button = (output) => {
      const [name, pressed] = [outputName(output), outputName(output) === watched];
      return h("button", { key: name, "aria-pressed": String(pressed), onclick: () => this.setState({ watched: pressed ? null : name }) }, name);
    };
    const output = outputs.find((candidate) => outputName(candidate) === watched);
    return outputs.length > 0 && section(`Signal of ${component}`, null,
      h("div.card.signal",
        h("div.choices.outputs", outputs.map(button), !output && h("span.note", "Pick an output to see its spectrum.")),
        output && h(Spectrum, { key: watched, query: { waveform, ...output } })));
  }
}

class Spectrum extends Polling {
  // streams has the latest line of each, with the time at which it came.
  state = { streams: new Map(), chosen: null, note: null, pointer: null };
  canvas = createRef();
  plot = new Plot();
  // The server keeps one tap for each value of view.
  view = Math.random();

  async step() {
    const { value, failure } = await read("spectrum", { ...this.props.query, view: this.view });
    const now = performance.now();
    const streams = new Map([...this.state.streams].filter(([id, line]) => id === this.state.chosen || now - line.at < 5 * SILENT_MS));
    for (const line of value?.lines ?? []) streams.set(line.stream, { ...line, at: now });
    // Unless the user has picked one, the view moves on from a stream that has gone silent.
    const stays = this.picked || now - streams.get(this.state.chosen)?.at < SILENT_MS;
    const chosen = stays ? this.state.chosen : (value?.lines[0]?.stream ?? this.state.chosen);
    if (streams.get(chosen)?.at === now) this.plot.add(streams.get(chosen));
    this.setState({ streams, chosen, note: failure ? (failure.message ?? "rh-agent ui does not answer") : value.note });
    if (!failure && !value.ended) return SPECTRUM_MS;
    this.view = Math.random();
    return RETRY_MS;
  }

  componentDidUpdate() {
    if (this.canvas.current) this.plot.paint(this.canvas.current);
  }

  pick(id) {
    this.picked = true;
    this.plot.add(this.state.streams.get(id));
    this.setState({ chosen: id });
  }

  render(_, { streams, chosen, note, pointer }) {
    const line = streams.get(chosen);
    const button = (id) => h("button", { key: id, "aria-pressed": String(id === chosen), onclick: () => this.pick(id) }, id);
    const point = (event) => this.setState({ pointer: this.plot.shareAt(event.offsetX) });
    return h("div",
      streams.size > 1 && h("div.choices.streams", h("span.note", "Streams"), [...streams.keys()].sort().map(button)),
      line && h("canvas", { ref: this.canvas, role: "img", "aria-label": "Spectrum and waterfall", onpointermove: point, onpointerleave: () => this.setState({ pointer: null }) }),
      line ? readings(line, pointer) : !note && h("p.note", "Waiting for samples…"),
      note && h("p.note.tap-note", `${note[0].toUpperCase()}${note.slice(1)}.`));
  }
}

function readings(line, pointer) {
  const at = (bin) => `${frequencyText(line, line.start + bin * line.step)}, ${levelText(line, line.values[bin])}`;
  const reading = (name, text) => h("span", { "data-reading": name }, h("span.note", `${name} `), text);
  const silence = performance.now() - line.at;
  return h("p.readings",
    reading("Peak", at(peakOf(line))),
    reading("Stream", line.stream),
    line.sample_rate && reading("Rate", `${withPrefix(line.sample_rate, "S/s")}, ${line.complex ? "complex" : "real"}`),
    line.center_frequency != null && reading("Centre", withPrefix(line.center_frequency, "Hz")),
    silence > SILENT_MS ? reading("Silent for", `${Math.floor(silence / 1000)} s`) : reading("Skipped", `${Math.floor((100 * line.skipped) / line.received)} % of the samples`),
    pointer !== null && reading("Pointer", at(Math.min(line.values.length - 1, Math.round(pointer * line.values.length)))));
}
