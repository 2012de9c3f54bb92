// Views describe elements as plain values, and Preact changes only what differs. A string only ever becomes a text node.
// Each item of a list that can change needs a key, so that focus and selection stay with the item when it moves.

import { createElement } from "./vendor/preact-11.3.0.js";

export { Component, createRef, render } from "./vendor/preact-11.3.0.js";

// h("a.link.quiet", {href}, ...children) describes an element. The attributes may be left out, and so is one that is false.
// h(SomeComponent, props) describes a view that has a state or a lifetime of its own.
export function h(selector, ...children) {
  const given = children[0]?.constructor === Object ? children.shift() : {};
  if (typeof selector !== "string") return createElement(selector, given, ...children);
  const [tag, ...classes] = selector.split(".");
  const attributes = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== false));
  attributes.class = [...classes, given.class].filter(Boolean).join(" ") || null;
  return createElement(tag, attributes, ...children);
}
