// Import a catalogue. Its file and its settings are kept, so that one which is refused needs only what it lacked.

import { Ask } from "./dialogs.js";
import { follow } from "./jobs.js";
import { formOf, held, send } from "./server.js";
import { kept } from "./state.js";
import { bound, checkbox, field, h, select, useState } from "./ui.js";

const UNCLEAR = { "": "Tell me if it is unclear" };
const COMMAS = { ...UNCLEAR, ",": "Between names: Ada, Bo", surname: "Surname first: Smith, John", ";": "Part of a name" };
const DATES = { ...UNCLEAR, dmy: "Day first: 31/12/1950", mdy: "Month first: 12/31/1950" };
const HEADINGS = { photo: "photos", people: "names", date: "dates", place: "places", caption: "captions", notes: "notes" };

/** The latest upload, and the job that it started. */
export const lastUpload = () => kept("catalogue", /** @type {{job: number, folders: string[], form: Record<string, any>} | null} */ (null));

/** @param {{folders: string[], form?: Record<string, any>, refused?: Job, close: () => void}} props */
export function ImportCatalogue({ folders, form: earlier = {}, refused, close }) {
  const [form, setForm] = useState(earlier), set = (name) => (value) => setForm({ ...form, [name]: value });
  const needsFolder = refused?.code === "ambiguous_folder";

  async function act() {
    const { commas, ...rest } = form, file = await held(form.file);
    const job = await send("POST", "api/jobs/catalogue", formOf({ ...rest, file, ...(commas === "surname" ? { surname_first: true } : { separator: commas }) }));
    lastUpload()[1]({ job: job.job_id, folders, form: { ...form, file } });
    return job;
  }

  const starts = { ...(needsFolder ? { "": "Choose one" } : UNCLEAR), ...Object.fromEntries(folders.map((folder) => [folder, folder])) };
  return h(Ask, { title: "Import a catalogue", verb: "Import", kind: "roomy", act, then: follow, close },
    refused && h("p", { class: "warning" }, refused.error),
    field("File", h("input", { type: "file", required: !form.file, onchange: ({ target }) => set("file")(target.files[0] ?? earlier.file) }),
      earlier.file ? `${earlier.file.name} is used again, unless you choose another.` : "It needs a column of photos and a column of names, such as “Ada; Bo”. Answers to a sheet have the columns number, name and from."),
    folders.length > 1 && field("Which folder its photos are in", select(starts, form.folder ?? "", set("folder"), { required: needsFolder, autofocus: needsFolder })),
    h("details", { open: refused && !needsFolder }, h("summary", {}, "Headings, commas and dates"),
      h("div", { class: "columns small" },
        Object.entries(HEADINGS).map(([name, what]) =>
          field(`Heading of the ${what}`, h("input", { placeholder: name, ...bound(form[`${name}_column`] ?? "", set(`${name}_column`)) }))),
        field("What commas mean", select(COMMAS, form.commas ?? "", set("commas"))), field("Order of dates", select(DATES, form.dates ?? "", set("dates")))),
      checkbox("Every row lists its people from left to right", form.left_to_right ?? false, set("left_to_right"))));
}
