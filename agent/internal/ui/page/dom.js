// Views describe elements as plain values, and patch() changes only what differs, so that
// focus, selection and scrolling survive an update. A string only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";

// h("a.link.quiet", {href}, ...children). The attributes may be left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? { ...children.shift() } : {};
  attributes.class = [...classes, attributes.class].filter(Boolean).join(" ") || null;
  return new View(tag, attributes, children);
}

class View {
  constructor(tag, attributes, children) {
    this.tag = tag;
    this.attributes = attributes;
    // What is left out keeps its place, so that its siblings keep their elements.
    this.children = children.flat(Infinity).map((child) => (child instanceof View ? child : child === false ? "" : String(child ?? "")));
  }
}

const applied = new WeakMap();

export function patch(element, view) {
  setAttributes(element, view.attributes);
  let node = element.firstChild;
  for (const child of view.children) {
    const isText = typeof child === "string";
    if (!node || (isText ? node.nodeType !== Node.TEXT_NODE : node.localName !== child.tag)) {
      const fresh = isText ? document.createTextNode("") : create(child.tag, element);
      if (node) node.replaceWith(fresh);
      else element.append(fresh);
      node = fresh;
    }
    if (!isText) patch(node, child);
    else if (node.data !== child) node.data = child;
    node = node.nextSibling;
  }
  while (node) {
    const next = node.nextSibling;
    node.remove();
    node = next;
  }
}

function create(tag, parent) {
  return tag === "svg" || parent.namespaceURI === SVG ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

function setAttributes(element, attributes) {
  const old = applied.get(element) ?? {};
  for (const name of Object.keys({ ...old, ...attributes })) {
    const value = attributes[name];
    if (value === old[name]) continue;
    if (name.startsWith("on")) element[name] = value ?? null;
    else if (name === "value") element.value = value ?? "";
    // The content policy refuses the attribute, but not the property.
    else if (name === "style") element.style.cssText = value ?? "";
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  applied.set(element, attributes);
}
