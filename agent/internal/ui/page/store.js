// What the page knows, and the polling that keeps it fresh.

const PERIOD_MS = 1000;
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
  filter: "",
  // limits has the length of each list that the user has lengthened.
  limits: new Map(),
};

export const changes = new EventTarget();

export function update(fields) {
  Object.assign(store, fields);
  changes.dispatchEvent(new Event("change"));
}

// read returns {value} or {failure}.
async function read(what, query = {}) {
  try {
    const response = await fetch(`api/${what}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(15000) });
    const body = await response.json();
    return response.ok ? { value: body } : { failure: body };
  } catch {
    return { failure: { code: "no_server" } };
  }
}

// poll repeats a step while the page is visible, and at once when the user goes elsewhere in it.
async function poll(step) {
  for (;;) {
    const [started, place] = [performance.now(), location.hash];
    if (!document.hidden) await step();
    if (location.hash !== place) continue;
    const waiting = new AbortController();
    await new Promise((resolve) => {
      // A domain that is slow to answer is asked less often.
      setTimeout(resolve, Math.min(Math.max(PERIOD_MS, 3 * (performance.now() - started)), 5 * PERIOD_MS));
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

// watched returns the {waveform, component} whose metrics and log are wanted, if any.
export function startPolling(watched) {
  poll(readStatus);
  poll(readEvents);
  poll(async () => {
    const { waveform } = watched();
    if (waveform) update({ metrics: { of: waveform, ...(await read("metrics", { waveform })) } });
  });
  poll(async () => {
    const { waveform, component } = watched();
    if (component) update({ log: { of: `${waveform}/${component}`, ...(await read("log", { waveform, component })) } });
  });
}
