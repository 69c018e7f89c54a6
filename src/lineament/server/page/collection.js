// Bring photos and names in, and take names out.

import { ask } from "./dialogs.js";
import { button, field, h, heading, muted } from "./dom.js";
import { TITLES, follow, outcome, startJob } from "./jobs.js";
import { complain } from "./notice.js";
import { download, formOf, get, held, send } from "./server.js";
import { count } from "./words.js";

/** @param {string} title @param {...Content} content */
export const panel = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/** @param {Overview} overview */
export const scanPanel = ({ folders, photos }) => panel("Scan your photos", folders.length
  ? [
    h("p", {}, "This finds the faces, and sorts them by person. It never changes a photo, and you can review while it runs."),
    folders.map((folder) => muted(folder)),
    button(photos ? "Scan for changes" : "Scan the folder", () => startJob({ kind: "scan" }), { class: "primary", id: "scan" }),
  ]
  : [
    h("p", {}, "No folder was allowed when Lineament was started. Start it again like this, with your own folder:"),
    h("pre", {}, "lineament serve archive.db --photos FOLDER"),
  ]);

/** @param {Route} _ @param {Overview} overview */
export async function collectionView(_, overview) {
  /** @type {Job[]} */
  const jobs = (await get("page/jobs")).filter((job) => job.state !== "running");
  return [
    heading("Collection"),
    h("div", { class: "columns" },
      scanPanel(overview),
      panel("Import a catalogue",
        h("p", {}, "A table of who is in each photo, as CSV or Excel. Its names become suggestions, which you confirm in Review."),
        button("Import a catalogue…", importCatalogue, { disabled: !overview.photos })),
      panel("Export the names",
        h("p", {}, "A sidecar lies beside each photo, where digiKam and immich read it. Only confirmed names are written."),
        h("div", { class: "row" },
          button("Write sidecars", () => startJob({ kind: "export" }), { disabled: !overview.folders.length }),
          button("Download a table", () => download("faces.csv", "api/faces.csv").catch(complain))))),
    jobs.length > 0 && panel("Recent work", h("ol", { class: "steps" }, jobs.map(report))),
  ];
}

/** @param {Job} job @param {number} index */
const report = (job, index) => h("li", {}, h("b", {}, `${TITLES[job.kind]}. `), outcome(job),
  job.notes.length > 0 && h("details", { open: !index },
    h("summary", { id: `notes-${job.job_id}` }, `${count(job.notes.length + job.more_notes, "thing")} to look at`),
    h("ul", {}, job.notes.map((note) => h("li", {}, note)), job.more_notes > 0 && h("li", {}, `And ${job.more_notes.toLocaleString("en")} more.`))));

function importCatalogue() {
  const choice = (options) => h("select", {}, Object.entries(options).map(([value, label]) => h("option", { value }, label)));
  const file = h("input", { type: "file", required: true });
  const [photo, people, date] = ["photo", "people", "date"].map((placeholder) => h("input", { placeholder }));
  const commas = choice({ "": "Tell me if it is unclear", ",": "Between names: Ada, Bo", surname: "Surname first: Smith, John", ";": "Part of a name" });
  const dates = choice({ "": "Tell me if it is unclear", dmy: "Day first: 31/12/1950", mdy: "Month first: 12/31/1950" });
  const inOrder = h("input", { type: "checkbox" });
  const content = [
    field("File", file, "It needs a column of photos and a column of names, such as “Ada; Bo”."),
    h("details", {}, h("summary", {}, "Headings, commas and dates"),
      field("Heading of the photos", photo), field("Heading of the names", people), field("Heading of the dates", date),
      field("What commas mean", commas), field("Order of dates", dates),
      h("label", { class: "row" }, inOrder, "Every row lists its people from left to right")),
  ];
  ask("Import a catalogue", content, "Import", async () => send("POST", "api/jobs/catalogue", formOf({
    file: await held(/** @type {FileList} */ (file.files)[0]),
    photo_column: photo.value, people_column: people.value, date_column: date.value, dates: dates.value, left_to_right: inOrder.checked,
    ...(commas.value === "surname" ? { surname_first: true } : { separator: commas.value }),
  })), follow);
}
