// Add a person, or more photos of one, with the face picked in each.

import { Ask } from "./dialogs.js";
import { Picker, oddOne, pickedFace, signature, usePhotos } from "./picker.js";
import { face } from "./pictures.js";
import { go } from "./place.js";
import { formOf, send } from "./server.js";
import { announce } from "./undoing.js";
import { bound, field, h, isolated, useLayoutEffect, useState } from "./ui.js";
import { NOTHING_TYPED, WhoField, whoIsMeant } from "./who.js";
import { count, nameOf } from "./words.js";

/** @param {{person?: Person, close: () => void}} props */
export function Enrol({ person, close }) {
  const side = usePhotos("enrol", true), { picked } = side;
  const [typed, setTyped] = useState(NOTHING_TYPED), [description, setDescription] = useState("");
  const [warned, setWarned] = useState({ of: "", doubts: /** @type {Doubt[]} */ ([]) });
  const asked = JSON.stringify([signature(picked), typed]), doubts = warned.of === asked ? warned.doubts : [];
  useLayoutEffect(() => side.clear, []);

  async function act() {
    const { person_id: id, name } = person ? { person_id: person.person_id, name: "" } : await whoIsMeant(typed, { insist: true });
    if (!picked.length) throw new Error("Choose a photo with a face first.");
    const form = { photo: picked.map((one) => one.file), faces: JSON.stringify(picked.map((one) => one.number)), person_id: id, name, description };
    return send("POST", "page/enroll", formOf({ ...form, insist: doubts.length > 0 }));
  }

  function warn(answer) {
    if (answer.doubts) setWarned({ of: asked, doubts: answer.doubts });
    return !answer.enrolled;
  }

  function then({ enrolled: faces }) {
    const poor = faces.filter((one) => one.reasons.length).map((one) => one.photo), added = count(faces.filter((one) => one.added).length, "face");
    if (!person) go(`people/${faces[0].person_id}`);
    announce(`Added ${added} of ${isolated(faces[0].person)}.${poor.length ? ` Poor quality: ${poor.join(", ")}.` : ""}`, faces.findLast((one) => one.step)?.step);
  }

  return h(Ask, {
    title: person ? `Add photos of ${isolated(nameOf(person))}` : "Add a person", kind: "roomy", close, act, warn, then,
    verb: "Add", insisting: doubts.length > 0 && "It is one person: add them all", disabled: side.isReading,
  },
  !person && h(WhoField, { label: "Name", typed, set: setTyped }),
  h(Picker, { label: "Photos", side }),
  !person && field("Description, if you have one", h("input", { maxlength: 10000, ...bound(description, setDescription) })),
  doubts.length > 0 && h("div", { class: "caution", role: "alert", ref: (element) => element?.scrollIntoView({ block: "nearest" }) },
    h("h3", {}, "Is it one person? Nothing has been added yet."),
    doubts.map(({ index, other, face_id: id }) => oddOne(picked[index], other == null ? face(id, "Their face") : pickedFace(picked[other]), side.remove))));
}
