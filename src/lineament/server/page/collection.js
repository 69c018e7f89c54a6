// Bring photos and names in, take names out, and hand the collection on.

import { ImportCatalogue } from "./catalogue.js";
import { openDialog } from "./dialogs.js";
import { Enrol } from "./enrol.js";
import { TITLES, fileOf, outcome, remedy, startJob } from "./jobs.js";
import { shown, useLoad } from "./loading.js";
import { complain } from "./notice.js";
import { download, get } from "./server.js";
import { sharingPanels } from "./sharing.js";
import { state } from "./state.js";
import { ImportTree, TreeLinks } from "./tree.js";
import { button, h, heading, link, muted, panel } from "./ui.js";
import { count, number } from "./words.js";

/** @param {Overview} overview */
const scanPanel = ({ folders, photos }) => panel("Scan your photos", folders.length
  ? [
    h("p", {}, "This finds the faces, and sorts them by person. It never changes a photo, and you can review while it runs."),
    folders.map((folder) => muted(folder)),
    button(photos ? "Scan for changes" : "Scan the folder", () => startJob({ kind: "scan" }), { class: "primary", id: "scan" }),
  ]
  : [
    h("p", {}, "No folder was allowed when Lineament was started. Start it again like this, with your own folder:"),
    h("pre", {}, "lineament serve archive.db --photos FOLDER"),
  ]);

/** @param {{overview: Overview}} props */
export const Welcome = ({ overview }) => [
  heading("This gallery is empty", "There are three ways to begin. Faces stay on the machine that runs Lineament."),
  h("div", { class: "columns" },
    scanPanel(overview),
    panel("Add one person",
      h("p", {}, "Give a name and a photo or two. Identify then finds them in other photos."),
      button("Add a person…", () => openDialog(Enrol))),
    panel("Compare two photos",
      h("p", {}, "See whether they show one person, and why. This needs no gallery."),
      link("compare", "Go to Compare"))),
];

/** @param {ViewProps} props */
export function Collection({ overview }) {
  const loaded = useLoad(() => get("page/jobs"), state.jobs.map((job) => [job.job_id, job.state]), { keep: true });
  return [
    heading("Collection", "Bring photos, names and lives in, take names out, and hand the collection on."),
    overview && h("div", { class: "columns halves" },
      scanPanel(overview),
      panel("Import a catalogue",
        h("p", {}, "A table of who is in each photo, as CSV or Excel. Its names become suggestions, which you confirm in Review."),
        button("Import a catalogue…", () => openDialog(ImportCatalogue, { folders: overview.folders }), { disabled: !overview.photos })),
      panel("Import a family tree",
        h("p", {}, "A GEDCOM file. Births, deaths and relatives give ages, and sharpen the shortlists. Only what it says of the people named here is kept."),
        button("Import a tree…", () => openDialog(ImportTree), { disabled: !overview.people })),
      panel("Export the names",
        h("p", {}, "A sidecar lies beside each photo, where digiKam and immich read it. Only confirmed names are written."),
        h("div", { class: "row" },
          button("Write sidecars", () => startJob({ kind: "export" }), { disabled: !overview.folders.length }),
          button("Download a table", () => download("faces.csv", "api/faces.csv").catch(complain)))),
      sharingPanels(overview)),
    h(TreeLinks),
    shown(loaded, (/** @type {Job[]} */ jobs) => {
      const ended = jobs.filter((job) => job.state !== "running");
      return ended.length > 0 && panel("Recent work", h("ol", { class: "steps" }, ended.map(report)));
    }),
  ];
}

/** @param {Job} job @param {number} index */
const report = (job, index) => h("li", { key: job.job_id },
  h("div", { class: "row spread" }, h("span", {}, h("b", {}, `${TITLES[job.kind]}. `), outcome(job)), remedy(job) || fileOf(job)),
  job.notes.length > 0 && h("details", { open: !index },
    h("summary", { id: `notes-${job.job_id}` }, `${count(job.notes.length + job.more_notes, "thing")} to look at`),
    h("ul", {}, job.notes.map((note) => h("li", {}, note)), job.more_notes > 0 && h("li", {}, `And ${number(job.more_notes)} more.`))));
