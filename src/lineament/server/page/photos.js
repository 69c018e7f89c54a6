// Whole photos, by who is in them together and by date.

import { openDialog } from "./dialogs.js";
import { AskWho } from "./faces.js";
import { shown, useLoad } from "./loading.js";
import { complain } from "./notice.js";
import { pager, usePage } from "./paging.js";
import { PhotoView } from "./photo.js";
import { thumbnail } from "./pictures.js";
import { idIn, recalled, stay } from "./place.js";
import { address, download, get } from "./server.js";
import { bound, button, checkbox, empty, field, h, heading, link, useState } from "./ui.js";
import { count, dateInWords, fileName, nameOf, whereInFile } from "./words.js";

const PHOTOS_A_PAGE = 36, PLACES_SHOWN = 6;

/** @returns {{person_id: number[], start: string, end: string, unconfirmed: boolean}} */
const wanted = () => ({ person_id: [], start: "", end: "", unconfirmed: false, ...recalled().typed });

/** @param {object} changes */
const narrow = (changes) => stay("photos", { ...wanted(), ...changes });

/** @param {ViewProps} props */
export function Photos({ route: { parts } }) {
  const photoId = idIn(parts[1]), faceId = parts[1] === "face" ? idIn(parts[2]) : 0;
  return photoId || faceId ? h(PhotoView, { key: parts.join(), photoId, faceId }) : h(Finder);
}

function Finder() {
  const query = wanted(), ids = query.person_id, [typing, setTyping] = useState({});
  const { data: people } = useLoad(() => Promise.all(ids.map((id) => get(`api/people/${id}`).catch(() => null))), ids, { keep: true });
  const asTyped = { ...query, ...typing }, isNarrowed = ids.length > 0 || Boolean(asTyped.start || asTyped.end);

  function applyDates() {
    narrow(typing);
    setTyping({});
  }

  const date = (label, id) => field(label, h("input", {
    id, maxlength: 100, placeholder: "1923 or 1923-05-17", onchange: applyDates, ...bound(asTyped[id], (text) => setTyping({ ...typing, [id]: text })),
  }));
  const chip = (id) => {
    const one = people?.find((other) => other?.person_id === id), name = one ? nameOf(one) : "…";
    return button([h("bdi", {}, name), " ×"], () => narrow({ person_id: ids.filter((other) => other !== id) }), { key: id, "aria-label": `Remove ${name}` });
  };
  const addPerson = () => openDialog(AskWho, {
    title: "Who is in the photos?", verb: "Show", onlyKnown: true, act: async (who) => who,
    then: (who) => narrow({ person_id: [...new Set([...ids, who.person_id])] }),
  });
  return [
    heading("Photos", null, button("Download these photos", () => download("photos.zip", address("api/photos.zip", asTyped)).catch(complain),
      { disabled: !isNarrowed, title: isNarrowed ? null : "Choose a person or dates first" })),
    h("div", { class: "card row filters" },
      h("div", { class: "row" }, ids.map(chip), button(ids.length ? "Together with…" : "With a person…", addPerson, { id: "with" })),
      date("From", "start"), date("To", "end"), checkbox("Count suggested names too", query.unconfirmed, (unconfirmed) => narrow({ unconfirmed }))),
    h(Found, { query, isNarrowed }),
  ];
}

/** A document or a video opens at the first place that shows the people. @param {FoundPhoto} one */
const hrefOf = ({ photo_id: id, places: [first] }) => (first ? `photos/face/${first.face_id}` : `photos/${id}`);

/** @param {FoundPhoto} one @param {FoundPhoto[]} doubles */
const tile = (one, doubles) => h("li", { key: one.photo_id },
  link(hrefOf(one), [thumbnail(one.photo_id, one.places[0]), h("span", { class: "file" }, fileName(one.photo))]),
  h("small", {}, one.date ? dateInWords(one.date) : "No date", one.prints && ` · ${count(one.prints.length, "print")}`),
  h("small", { class: "names" }, [...one.people, ...one.suggested.map((name) => `${name}?`)].map((name) => h("bdi", {}, name))),
  one.places.length > 0 && h("small", { class: "row places" }, one.places.slice(0, PLACES_SHOWN).map((face) => link(`photos/face/${face.face_id}`, whereInFile(face))),
    one.places.length > PLACES_SHOWN && `and ${one.places.length - PLACES_SHOWN} more`),
  doubles.length > 0 && h("details", {}, h("summary", {}, count(doubles.length, "near duplicate")),
    doubles.map((other) => link(hrefOf(other), fileName(other.photo), { class: "quiet file" }))));

/** @param {{query: object, isNarrowed: boolean}} props */
function Found({ query, isNarrowed }) {
  return shown(usePage("page/photos", query, PHOTOS_A_PAGE), (found) => (found.total
    ? [
      h("p", { class: "muted", role: "status" }, count(found.total, "photo")),
      h("ul", { class: "grid piles" }, found.items.filter((one) => !one.duplicate_of)
        .map((one) => tile(one, found.items.filter((other) => one.photo && other.duplicate_of === one.photo)))),
      pager(found),
    ]
    : empty(isNarrowed ? "No photo fits. Take a person or a date away." : ["There are no photos yet. ", link("collection", "Scan a folder"), "."])));
}
