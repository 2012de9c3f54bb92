// Paints a spectrum, and below it a waterfall of the earlier ones, with the newest at the top.

import { withPrefix } from "./parts.js";

const ROWS = 200;
const MARGIN = { left: 58, right: 8, top: 8, axis: 24 };
// The levels on show span at most this many decibels below the peak.
const DEPTH = 120;
// The waterfall's colours, from weak to strong. They grow steadily lighter, so that they need no colour vision.
const COLOURS = [[12, 10, 40], [60, 50, 140], [30, 145, 145], [120, 210, 80], [255, 240, 110]];

export const peakOf = (line) => line.values.indexOf(Math.max(...line.values));
export const levelText = (line, level) => (line.decibels ? `${Number(level.toFixed(1))} dB` : String(Number(level.toPrecision(3))));

// frequencyText has as many digits as tell one bin from the next.
export function frequencyText(line, frequency) {
  const digits = Math.min(15, Math.max(3, Math.ceil(Math.log10(Math.abs(frequency / line.step) || 1)) + 1));
  return line.hertz ? withPrefix(frequency, "Hz", digits) : String(Number(frequency.toPrecision(digits)));
}

// ticks returns round numbers between two ends, and no more than about count of them.
function ticks(from, to, count) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const least = (high - low) / count;
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((candidate) => candidate >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 || 0 }, (_, i) => (first + i) * step);
}

function colourOf(share) {
  const place = Math.min(0.999, Math.max(0, share)) * (COLOURS.length - 1);
  const [below, above] = COLOURS.slice(Math.floor(place));
  return [...below.map((part, i) => part + (above[i] - part) * (place % 1)), 255];
}

export class Plot {
  waterfall = document.createElement("canvas");
  // times has that of each row of the waterfall.
  times = [];

  // add starts afresh when the stream or its axis changes, as the earlier rows would be misread.
  add(line) {
    const axis = JSON.stringify([line.stream, line.start, line.step, line.values.length]);
    if (axis !== this.axis) {
      Object.assign(this, { axis, times: [], low: Infinity, high: -Infinity });
      Object.assign(this.waterfall, { width: line.values.length, height: ROWS });
    }
    this.line = line;
    this.fitLevels(line);
    this.times = [line.at, ...this.times.slice(0, ROWS - 1)];
    const context = this.waterfall.getContext("2d");
    context.drawImage(this.waterfall, 0, 1);
    const row = line.values.flatMap((level) => colourOf((level - this.low) / (this.high - this.low)));
    context.putImageData(new ImageData(Uint8ClampedArray.from(row), line.values.length), 0, 0);
  }

  // fitLevels widens the range at once, and narrows it only when that gains much, so that the axis stays still.
  fitLevels({ values, decibels }) {
    const sorted = values.toSorted((a, b) => a - b);
    const [weak, peak] = [sorted[Math.floor(sorted.length / 20)], sorted.at(-1)];
    const step = decibels ? 10 : 10 ** Math.floor(Math.log10(peak - weak || 1));
    const high = (Math.floor(peak / step + 0.3) + 1) * step;
    const low = Math.max((Math.ceil(weak / step) - 1) * step, decibels ? high - DEPTH : -Infinity);
    if (high > this.high || high < this.high - 2 * step) this.high = high;
    if (low < this.low || low > this.low + 2 * step) this.low = low;
  }

  // shareAt says how far along the frequency axis a place on the canvas is, or null if it is beside it.
  shareAt(x) {
    const share = (x - MARGIN.left) / this.width;
    return share >= 0 && share <= 1 ? share : null;
  }

  paint(canvas) {
    const { clientWidth, clientHeight } = canvas;
    Object.assign(canvas, { width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio });
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    // The style sheet gives the colours of the labels, the grid and the trace in these three properties.
    const style = getComputedStyle(canvas);
    Object.assign(context, { font: `11px ${style.fontFamily}`, fillStyle: style.color, strokeStyle: style.borderColor, textBaseline: "middle" });
    this.width = clientWidth - MARGIN.left - MARGIN.right;
    const height = (clientHeight - MARGIN.top - MARGIN.axis) / 2;
    context.translate(MARGIN.left, MARGIN.top);
    this.paintAxes(context, height);
    context.strokeStyle = style.accentColor;
    this.paintTrace(context, height);
    context.translate(0, height + MARGIN.axis);
    this.paintWaterfall(context, height);
  }

  heightOf(level, height) {
    return height * Math.min(1, (this.high - level) / (this.high - this.low));
  }

  paintAxes(context, height) {
    const { line, width } = this;
    const span = line.step * line.values.length;
    context.beginPath();
    context.rect(0, 0, width, height);
    context.textAlign = "right";
    for (const level of ticks(this.low, this.high, 6)) {
      const y = this.heightOf(level, height);
      context.moveTo(0, y);
      context.lineTo(width, y);
      context.fillText(levelText(line, level), -6, y);
    }
    context.textAlign = "center";
    for (const frequency of ticks(line.start, line.start + span, width / 90)) {
      const [x, text] = [(width * (frequency - line.start)) / span, frequencyText(line, frequency)];
      context.moveTo(x, 0);
      context.lineTo(x, height);
      context.fillText(text, Math.min(x, width + MARGIN.right - context.measureText(text).width / 2), height + MARGIN.axis / 2 + 1);
    }
    context.stroke();
  }

  paintTrace(context, height) {
    const { values } = this.line;
    context.beginPath();
    values.forEach((level, bin) => context.lineTo((this.width * bin) / values.length, this.heightOf(level, height)));
    Object.assign(context, { lineWidth: 1.5, lineJoin: "round" });
    context.stroke();
  }

  paintWaterfall(context, height) {
    context.textAlign = "right";
    for (let row = 0; row < this.times.length; row += ROWS / 4) {
      context.fillText(`${Math.round((performance.now() - this.times[row]) / 1000)} s ago`, -6, (height * row) / ROWS + 6);
    }
    context.fillStyle = `rgb(${COLOURS[0]})`;
    context.fillRect(0, 0, this.width, height);
    context.imageSmoothingQuality = "high";
    context.drawImage(this.waterfall, 0, 0, this.width, height);
  }
}
