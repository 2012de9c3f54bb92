// What the page knows, and the polling that keeps it fresh.

const PERIOD_MS = 1000;
// The nodes watch a connection for this long before they answer.
const FLOW_SAMPLE_MS = 1000;
const MAX_EVENTS = 5000;

export const store = {
  status: null,
  updated: null,
  // failure says why status is not fresh.
  failure: null,
  events: [],
  // metrics and log are {of, value, failure}, for what is being looked at.
  metrics: null,
  log: null,
  // flows is {value, failure}, with the connections of the waveforms that are being looked at.
  flows: {},
  filter: "",
  // limits has the length of each list that the user has lengthened.
  limits: new Map(),
};

export const changes = new EventTarget();

export function update(fields) {
  Object.assign(store, fields);
  changes.dispatchEvent(new Event("change"));
}

// remembered returns a function that computes its result once for each object that it is given.
export function remembered(compute) {
  const results = new WeakMap();
  return (object) => {
    if (!results.has(object)) results.set(object, compute(object));
    return results.get(object);
  };
}

// read returns {value} or {failure}.
export async function read(what, query = {}) {
  try {
    const response = await fetch(`api/${what}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(15000) });
    const body = await response.json();
    return response.ok ? { value: body } : { failure: body };
  } catch {
    return { failure: { code: "no_server" } };
  }
}

// poll repeats a step while the page is visible, and at once when the user goes elsewhere in it.
// A domain that takes longer than usualMs to answer is asked less often.
async function poll(step, usualMs = 0) {
  for (;;) {
    const [started, place] = [performance.now(), location.hash];
    if (!document.hidden) await step();
    if (location.hash !== place) continue;
    const waiting = new AbortController();
    await new Promise((resolve) => {
      setTimeout(resolve, Math.min(Math.max(PERIOD_MS, 3 * (performance.now() - started - usualMs)), 5 * PERIOD_MS));
      addEventListener("hashchange", resolve, { signal: waiting.signal });
      document.addEventListener("visibilitychange", resolve, { signal: waiting.signal });
    });
    waiting.abort();
  }
}

async function readStatus() {
  const { value, failure } = await read("status");
  update(failure ? { failure } : { status: value, updated: new Date(), failure: null });
}

async function readEvents() {
  for (;;) {
    const after = store.events.at(-1)?.sequence ?? 0;
    const { value } = await read("events", { after });
    if (!value?.length) return;
    // Numbers that start again are those of another store.
    const kept = value[0].sequence > after ? store.events : [];
    update({ events: [...kept, ...value].slice(-MAX_EVENTS) });
  }
}

// watched returns the waveform whose metrics are wanted and the component whose log is, if any,
// and in measured the waveforms whose flows are.
export async function startPolling(watched) {
  poll(readStatus);
  poll(readEvents);
  // What is watched follows from the status.
  while (!store.status) await new Promise((resolve) => changes.addEventListener("change", resolve, { once: true }));
  poll(async () => {
    const { waveform } = watched();
    if (waveform) update({ metrics: { of: waveform, ...(await read("metrics", { waveform })) } });
  });
  poll(async () => {
    const { waveform, component } = watched();
    if (component) update({ log: { of: `${waveform}/${component}`, ...(await read("log", { waveform, component })) } });
  });
  poll(async () => {
    const { measured = [] } = watched();
    store.flows = measured.length > 0 ? await read("flows", measured.map((name) => ["waveform", name])) : {};
    if (measured.length > 0) update({});
  }, FLOW_SAMPLE_MS);
}
