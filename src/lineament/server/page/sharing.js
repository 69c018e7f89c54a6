// Make what is handed on: an album, a sheet to print, and a sheet that asks who people are.

import { Ask, openDialog } from "./dialogs.js";
import { AskWho } from "./faces.js";
import { follow } from "./jobs.js";
import { shown, useLoad } from "./loading.js";
import { thumbnail } from "./pictures.js";
import { get, send } from "./server.js";
import { bound, button, field, h, isolated, muted, panel, useState, waiting } from "./ui.js";
import { count, fileName, nameOf } from "./words.js";

/** @param {Overview} overview */
export const sharingPanels = ({ photos, faces, people }) => [
  panel("Make an album",
    h("p", {}, "A site that opens from a memory stick, or on any web host. Only confirmed names go in, and no birth date of the living."),
    button("Make an album…", () => openDialog(MakeAlbum), { disabled: !photos })),
  panel("Make a sheet",
    h("p", {}, "One file to print or send. Import the answers to “Do you know these people?” as a catalogue."),
    h("div", { class: "row" },
      button("A group photo with a key…", () => openDialog(MakeKey), { disabled: !faces }),
      button("A person's life…", () => chooseOne("Whose life?", (id) => openDialog(MakeLife, { id })), { disabled: !people }),
      button("Do you know these people?…", () => openDialog(MakeQuestions), { disabled: !faces }))),
];

/** @param {string} title @param {(id: number) => void} then */
const chooseOne = (title, then) => openDialog(AskWho, { title, verb: "Choose", onlyKnown: true, act: async (who) => who, then: (who) => then(who.person_id) });

/** @param {{label: string, verb: string, hint: string, ids: number[], set: (ids: number[]) => void}} props */
function SomePeople({ label, verb, hint, ids, set }) {
  const { data: people } = useLoad(() => Promise.all(ids.map((id) => get(`api/people/${id}`).catch(() => null))), ids, { keep: true });
  const chip = (id, at) => {
    const one = people?.find((other) => other?.person_id === id), name = one ? nameOf(one) : people?.[at] === null ? "Someone who is gone" : "…";
    return button([h("bdi", {}, name), " ×"], () => set(ids.filter((other) => other !== id)), { key: id, "aria-label": `Remove ${name}` });
  };
  return h("div", { class: "field", role: "group", "aria-label": label }, h("span", {}, label),
    h("div", { class: "row" }, ids.map(chip), button(verb, () => chooseOne(label, (id) => set([...new Set([...ids, id])])))), h("small", {}, hint));
}

/** A request starts as the last of its kind was, so that nobody who was left out then slips in now.
 * @param {{kind: string, title: string, given?: object, needs?: string, close: () => void,
 *   fields?: (form: Record<string, any>, set: (name: string) => (value: any) => void) => Content}} props */
function Share({ kind, title, given, needs, close, fields }) {
  const last = useLoad(async () => (await get("api/jobs")).find((job) => job.kind === kind)?.request ?? {}, null, { fixed: true });
  const [typed, setTyped] = useState({});
  const form = { ...last.data, ...given, ...typed, kind }, set = (name) => (value) => setTyped((now) => ({ ...now, [name]: value }));
  const disabled = !last.isReady || Boolean(needs && !form[needs]);
  return h(Ask, { title, verb: "Write it", kind: "roomy", disabled, act: () => send("POST", "api/jobs/share", form), then: follow, close },
    shown(last, () => [
      fields?.(form, set),
      h(SomePeople, { label: "Leave out", verb: "Leave someone out…", ids: form.without ?? [], set: set("without"),
        hint: "Their name goes, with each photo that lists them or has a face that is confirmed or suggested as them." }),
    ], waiting("Loading…")));
}

const onlyOf = (form, set) => h(SomePeople, { label: "Only the photos of", verb: "Add a person…", ids: form.people ?? [], set: set("people"), hint: "With nobody here, every photo counts." });

/** @param {{close: () => void}} props */
const MakeAlbum = ({ close }) => h(Share, {
  kind: "album", title: "Make an album", close, fields: (form, set) => [
    field("Title", h("input", { maxlength: 200, placeholder: "Photo album", ...bound(form.title ?? "", set("title")) })),
    field("Folder", h("input", { required: true, pattern: "[\\p{L}\\d_]([\\p{L}\\d_ \\-]{0,58}[\\p{L}\\d_])?", ...bound(form.name ?? "album", set("name")) }),
      "Letters, digits, spaces and dashes. An album of this name is brought up to date."),
    onlyOf(form, set),
  ],
});

/** @param {{close: () => void}} props */
const MakeQuestions = ({ close }) => h(Share, {
  kind: "ask", title: "Do you know these people?", close, fields: (form, set) => [
    muted("It shows the unnamed people who appear most, each with a number that stays theirs."),
    field("How many people", h("input", { type: "number", required: true, min: 1, max: 500, ...bound(form.most ?? "20", set("most")) })),
    onlyOf(form, set),
  ],
});

/** @param {{id: number, close: () => void}} props */
export function MakeLife({ id, close }) {
  const { data: person } = useLoad(() => get(`api/people/${id}`), id);
  return h(Share, { kind: "life", title: `${person ? isolated(nameOf(person)) : "A life"} on one sheet`, given: { people: [id] }, close });
}

/** @param {{id?: number, page?: number, close: () => void}} props */
export const MakeKey = ({ id, page, close }) => h(Share, {
  kind: "key", title: "A group photo with a key", given: { photo_id: id, page }, needs: "photo_id", close,
  fields: (form, set) => !id && h(GroupPhotos, { chosen: form.photo_id, choose: set("photo_id") }),
});

/** @param {{chosen?: number, choose: (id: number) => void}} props */
function GroupPhotos({ chosen, choose }) {
  const tile = ({ photo_id: id, photo, faces }) => h("li", { key: id },
    h("label", {}, h("input", { type: "radio", name: "photo", checked: id === chosen, "aria-label": fileName(photo), onchange: () => choose(id) }), thumbnail(id)),
    h("small", {}, count(faces, "face")));
  return shown(useLoad(() => get("page/group-photos"), null), (found) => [
    muted(found.length ? "These have the most faces. " : "No photo has two faces. ", "For any other, open it in Photos."),
    h("ul", { class: "grid faces" }, found.map(tile)),
  ], waiting("Looking for group photos…"));
}
