// Filers: their cards, and their jobs.

import { FilerChart } from "./chart.js";
import { h } from "./dom.js";
import { eventList } from "./events.js";
import { componentsByName, componentWords, holderLink } from "./holders.js";
import { badge, empty, legend, link, matching, milliseconds, paged, section, table } from "./parts.js";
import { componentNote, componentState, filerState, fullName, toneOf, worstFirst } from "./states.js";
import { remembered, store } from "./store.js";

const SMALL = { latency: 104, jobs: 44 };
const LARGE = { latency: 190, jobs: 80 };

// A filer also lists the jobs that the domain has lost, which only their nodes know.
const unmanagedByName = remembered((status) => new Map(status.nodes.flatMap((node) => node.unmanaged ?? [])
  .map((c) => [`the unmanaged ${fullName(c)}`, { ...c, state: "unmanaged" }])));

const jobsOf = (status, filer) => (filer.jobs ?? []).map((name) => componentsByName(status).get(name) ?? unmanagedByName(status).get(name)).filter(Boolean);
const filerWords = (filer) => [`filer ${filer.name}`, filerState(filer)];

export function listedFilers(status) {
  return matching(status.filers ?? [], (filer) => [...filerWords(filer), ...jobsOf(status, filer).flatMap(componentWords)])
    .toSorted(worstFirst((filer) => toneOf(filerState(filer))));
}

export function filerCard(filer, size = SMALL) {
  const figures = [[milliseconds(filer.latency_ms), "ms"], [filer.limit ?? "no", "limit"], [filer.running, "running"], [filer.queued, "queued"], [filer.suspended, "suspended"]];
  return h("div.card.filer", { key: filer.name, "data-filer": filer.name, class: toneOf(filerState(filer)) },
    h("header", h("h3", link(filer.name, "filers", filer.name)), h("span.note", filer.retired && filer.state && "retired"), badge(filerState(filer))),
    filer.problem && h("p.note", filer.problem),
    h("p.figures", figures.map(([value, unit]) => h("span", h("b", value), ` ${unit}`))),
    filer.history?.length > 1 ? h(FilerChart, { filer, ...size }) : h("p.note", "The chart begins after two cycles."));
}

export const filerLegend = () => legend(["latency", "latency"], ["limit", "limit"], ["reserved", "running"]);

// Suspended jobs come first, as they are few and are what the reader looks for. The queued keep their turns.
function jobList(status, filer, pageSize) {
  const jobs = matching(jobsOf(status, filer), (job) => [...filerWords(filer), ...componentWords(job)])
    .toSorted((a, b) => (b.state === "suspended") - (a.state === "suspended"));
  return paged("jobs", jobs, pageSize, (shown) => table(["Job", "Node", "State", "Note"], shown.map((job) => ({
    key: fullName(job),
    cells: [holderLink(fullName(job)), link(job.node, "nodes", job.node), badge(componentState(job)), componentNote(job)],
  }))), { key: `jobs of ${filer.name}` });
}

export function filersPage(status) {
  return section("Filers", filerLegend(), paged("filers", listedFilers(status), 12, (filers) =>
    h("div.stack", filers.map((filer) => h("div.grid.halves", { key: filer.name }, filerCard(filer, LARGE), jobList(status, filer, 8))))));
}

export function filerPage(status, name) {
  const filer = status.filers?.find((candidate) => candidate.name === name);
  if (!filer) return empty(`The domain has no filer named ${name}.`);
  return [
    section("Filer", filerLegend(), filerCard(filer, LARGE)),
    section("Jobs", null, jobList(status, filer, 50)),
    section("Events", null, eventList(store.events.filter((event) => event.filer === name), 10)),
  ];
}
