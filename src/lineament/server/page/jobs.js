// Long work: start it, show how far it is, and say how it ended.

import { change } from "./changes.js";
import { button, fill, h, sentence } from "./dom.js";
import { notify } from "./notice.js";
import { send } from "./server.js";
import { count } from "./words.js";

export const TITLES = { scan: "Scan", group: "Grouping", catalogue: "Catalogue", export: "Export" };
const panel = /** @type {HTMLElement} */ (document.querySelector("#jobs"));
/** @type {Map<number, ReturnType<typeof progressRow>>} */
const followed = new Map();

/** @param {Job} job */
export const follow = (job) => showJobs([job], { complete: false });

/** @param {object} request */
export const startJob = (request) => change(() => send("POST", "api/jobs", request), follow);

/** @param {Job} job */
export const resume = (job) => change(() => send("POST", `api/jobs/${job.job_id}/resume`), follow);

/** @param {Job} job */
export function outcome({ kind, state, result, error, interrupted }) {
  if (interrupted) return "It was interrupted. Nothing was lost.";
  if (state === "cancelled") return "It was cancelled. What was done is kept.";
  if (error || !result) return error ? sentence(error) : "It has ended.";
  const of = (...keys) => keys.reduce((sum, key) => sum + (result[key] ?? 0), 0);
  return {
    scan: `Scanned ${count(of("new", "changed", "moved", "copied", "unchanged"), "file")}, and found ${count(of("faces"), "new face")}.`
      + (result.failed ? ` ${count(result.failed, "file")} could not be read.` : "") + (result.missing ? ` ${count(result.missing, "file is", "files are")} missing.` : ""),
    group: `Grouped the faces into ${count(of("groups"), "group")}.`,
    catalogue: `Suggested names for ${count(of("suggested"), "face")}.${result.unplaced ? ` ${count(result.unplaced, "row")} could not be placed in full.` : ""}`,
    export: `Wrote ${count(of("written"), "sidecar")}; ${of("unchanged").toLocaleString("en")} needed no change.`,
  }[kind];
}

/** @param {number | null} seconds */
function timeLeft(seconds) {
  if (seconds == null) return "";
  return `, ${seconds < 60 ? "under a minute" : seconds < 7200 ? `about ${count(Math.round(seconds / 60), "minute")}` : `about ${Math.round(seconds / 3600)} hours`} left`;
}

/** @param {Job} job */
function progressRow(job) {
  const text = h("span"), bar = h("progress", { "aria-label": TITLES[job.kind] });
  const cancel = button("Cancel", () => change(() => send("POST", `api/jobs/${job.job_id}/cancel`), () => (cancel.disabled = true)));
  const update = (/** @type {Job} */ { stage, done, total, seconds_left: left }) => {
    const isCounted = total > 3;
    text.textContent = `${TITLES[job.kind]}: ${stage.toLowerCase()}${isCounted ? `, ${done.toLocaleString("en")} of ${total.toLocaleString("en")}${timeLeft(left)}` : "…"}`;
    if (isCounted) Object.assign(bar, { max: total, value: done });
    else bar.removeAttribute("value");
  };
  return { element: h("div", { class: "row" }, text, bar, cancel), update };
}

let offer = { id: 0, element: h("div") };

/** Says whether any has ended. @param {Job[]} jobs The latest first. */
export function showJobs(jobs, { complete = true } = {}) {
  const ended = jobs.filter((job) => job.state !== "running" && (followed.delete(job.job_id) || !complete));
  for (const job of ended) {
    const hasNotes = job.more_notes + job.notes.length > 0;
    notify(outcome(job), { failed: job.state === "failed", action: hasNotes && h("a", { href: "#/collection" }, "See the list") });
  }
  for (const job of jobs.filter((one) => one.state === "running")) {
    if (!followed.has(job.job_id)) followed.set(job.job_id, progressRow(job));
    followed.get(job.job_id)?.update(job);
  }
  const [latest] = jobs;
  if (latest?.interrupted && offer.id !== latest.job_id) {
    offer = { id: latest.job_id, element: h("div", { class: "row" }, h("span", {}, `${TITLES[latest.kind]}: ${outcome(latest)}`), button("Resume", () => resume(latest))) };
  }
  fill(panel, [...followed.values()].map((row) => row.element), latest?.interrupted && offer.element);
  return ended.length > 0;
}
