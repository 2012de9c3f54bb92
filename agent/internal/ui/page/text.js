// SVG neither wraps nor clips text, so the graph measures its own. The fonts are those of drawings.css.

const context = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;

export const FONTS = { name: `600 13px ${family}`, caption: `12px ${family}` };

// Each drawing measures the same names again, so their widths are kept, up to this many.
const MAX_WIDTHS = 20000;
const widths = new Map();

export function widthOf(text, font) {
  const key = `${font}\n${text}`;
  if (!widths.has(key)) {
    if (widths.size === MAX_WIDTHS) widths.clear();
    context.font = font;
    widths.set(key, context.measureText(text).width);
  }
  return widths.get(key);
}

// wrap breaks a text into lines, after punctuation where it can. It drops nothing, since names may differ in any letter.
export function wrap(text, font, width) {
  const pieces = text.split(/(?<=[-_.:/ ])/).flatMap((piece) => (widthOf(piece, font) > width ? [...piece] : [piece]));
  const lines = [""];
  for (const piece of pieces) {
    if (widthOf(lines.at(-1) + piece, font) > width) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines;
}

export function shorten(text, font, width) {
  if (widthOf(text, font) <= width) return text;
  return `${wrap(text, font, width - widthOf("…", font))[0].trimEnd()}…`;
}
