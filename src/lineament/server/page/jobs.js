// Long work: start it, show how far it is, and say how it ended.

import { ImportCatalogue, lastUpload } from "./catalogue.js";
import { change } from "./changes.js";
import { openDialog } from "./dialogs.js";
import { complain, notify } from "./notice.js";
import { download, send } from "./server.js";
import { kept, state, stored } from "./state.js";
import { button, h, isolated, link, sentence, useLayoutEffect } from "./ui.js";
import { count, fileName, number } from "./words.js";

export const TITLES = { scan: "Scan", group: "Grouping", catalogue: "Catalogue", export: "Export", album: "Album", key: "Key", life: "Life", ask: "Questions" };
const SHARED = ["album", "key", "life", "ask"];

/** The jobs whose end this tab has yet to tell of. */
const followed = () => kept("jobs", /** @type {number[]} */ ([]));

/** @param {Job} job */
export const follow = (job) => followed()[1]((ids) => [...new Set([...ids, job.job_id])]);

/** @param {object} request */
export const startJob = (request) => change(() => send("POST", "api/jobs", request), follow);

/** @param {Job} job */
export function outcome({ kind, state: how, result, error, interrupted }) {
  if (interrupted) return "It was interrupted. Nothing was lost.";
  if (how === "cancelled" && SHARED.includes(kind)) return "It was cancelled, and nothing was changed.";
  if (how === "cancelled") return "It was cancelled. What was done is kept.";
  if (error || !result) return error ? sentence(error) : "It has ended.";
  const of = (...keys) => keys.reduce((sum, key) => sum + (result[key] ?? 0), 0);
  const also = (key, one, many, rest) => (result[key] ? ` ${count(result[key], one, many)} ${rest}.` : "");
  const wrote = (what) => `Wrote ${what} to ${isolated(String(result.place))}.${also("left_out", "photo was", "photos were", "left out, as you chose")}`
    + also("missing", "original", "originals", "could not be read");
  return {
    album: wrote(`an album of ${count(of("photos"), "photo")}`), key: wrote("the key"), life: wrote("the life"), ask: wrote("the sheet"),
    scan: `Scanned ${count(of("new", "changed", "moved", "copied", "unchanged"), "file")}, and found ${count(of("faces"), "new face")}.`
      + also("failed", "file", "files", "could not be read") + also("missing", "file is", "files are", "missing"),
    group: `Grouped the faces into ${count(of("groups"), "group")}.`,
    catalogue: `Suggested names for ${count(of("suggested"), "face")}.${also("unplaced", "row", "rows", "could not be placed in full")}`,
    export: `Wrote ${count(of("written"), "sidecar")}; ${number(of("unchanged"))} needed no change.${also("skipped", "photo was", "photos were", "skipped")}`,
  }[kind];
}

/** The button that takes up a job which stopped short, if anything can. @param {Job} job */
export function remedy(job) {
  const [upload] = lastUpload();
  if (job.state !== "done" && upload?.job === job.job_id) {
    return button(job.code === "ambiguous_folder" ? "Choose the folder…" : "Import again…", () => openDialog(ImportCatalogue, { ...upload, refused: job }));
  }
  return job.resumable && button("Resume", () => change(() => send("POST", `api/jobs/${job.job_id}/resume`), follow), { "aria-label": `Resume: ${TITLES[job.kind]}` });
}

/** The button that fetches the album or the sheet that a job wrote. @param {Job} job */
export function fileOf({ job_id: id, kind, result }) {
  if (!result || !SHARED.includes(kind)) return false;
  const name = fileName(String(result.place)) + (kind === "album" ? ".zip" : "");
  return button(kind === "album" ? "Download as ZIP" : "Download", () => download(name, `api/jobs/${id}/file`).catch(complain), { "aria-label": `Download ${name}` });
}

/** @param {number | null} seconds */
function timeLeft(seconds) {
  if (seconds == null) return "";
  return `, ${seconds < 60 ? "under a minute" : seconds < 7200 ? `about ${count(Math.round(seconds / 60), "minute")}` : `about ${Math.round(seconds / 3600)} hours`} left`;
}

/** @param {Job} job */
function progress({ job_id: id, kind, stage, done, total, seconds_left: left }) {
  const isCounted = total > 3;
  return h("div", { key: id, class: "row" },
    h("span", {}, `${TITLES[kind]}: ${stage.toLowerCase()}${isCounted ? `, ${number(done)} of ${number(total)}${timeLeft(left)}` : "…"}`),
    h("progress", { key: isCounted, "aria-label": TITLES[kind], ...(isCounted && { max: total, value: done }) }),
    button("Cancel", () => change(() => send("POST", `api/jobs/${id}/cancel`), follow), { "aria-label": `Cancel: ${TITLES[kind]}` }));
}

export function Jobs() {
  const [ids, setIds] = followed(), [hidden, setHidden] = stored(localStorage, "hidden jobs", /** @type {number[]} */ ([]));
  const running = state.jobs.filter((job) => job.state === "running");
  useLayoutEffect(() => {
    const ended = state.jobs.filter((job) => job.state !== "running" && ids.includes(job.job_id));
    if (ended.length) tell(ended);
    if (ended.length) setIds(ids.filter((id) => !ended.some((job) => job.job_id === id)));
    for (const job of running) if (!ids.includes(job.job_id)) follow(job);
  });
  const offer = (/** @type {Job} */ job) => h("div", { key: job.job_id, class: "row" },
    h("span", {}, `${TITLES[job.kind]}: ${outcome(job)}`), remedy(job), button("Later", () => setHidden([...hidden, job.job_id]), { class: "quiet" }));
  return h("div", { id: "jobs" }, running.map(progress), state.jobs.filter((job) => job.resumable && !hidden.includes(job.job_id)).map(offer));
}

/** @param {Job[]} ended The latest first. */
function tell(ended) {
  const failed = ended.find((job) => job.state === "failed"), hasNotes = ended.some((job) => job.more_notes > 0);
  notify(ended.map(outcome).reverse().join(" "), { failed: Boolean(failed), action: (failed && remedy(failed)) || (hasNotes && link("collection", "See the list")) || fileOf(ended[0]) });
}
