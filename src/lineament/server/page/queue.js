// One question at a time, starting with those that teach the collection most.

import { shown, useLoad } from "./loading.js";
import { usePicture } from "./pictures.js";
import { takePulse } from "./pulse.js";
import { QuestionCard, withPictures } from "./question.js";
import { get, send } from "./server.js";
import { state, stored } from "./state.js";
import { button, empty, h, link, placed } from "./ui.js";
import { count, dateInWords, fileName } from "./words.js";

const SIDE = 640;

/** @param {{overview?: Overview}} props */
export function Queue({ overview }) {
  const [skipped, setSkipped] = stored(sessionStorage, "skipped", /** @type {number[]} */ ([]));
  const loaded = useLoad(() => send("POST", "page/question", { skipped }).then(withPictures), skipped, { steady: true, keep: true });
  const question = loaded.data;
  if (question === null) {
    return shown(loaded, () => (skipped.length
      ? empty(`Only the ${count(skipped.length, "question")} that you skipped ${skipped.length === 1 ? "is" : "are"} left. `, button("Ask again", () => setSkipped([])))
      : empty(overview?.faces === 0 ? "No face has been found yet." : ["There is nothing left to ask. ", link("collection", "Export the names"), "."])));
  }
  const isOutdated = loaded.isReady && !state.busy && loaded.revision !== state.revision;
  return h(QuestionCard, {
    loaded,
    skip: () => question && setSkipped([...skipped, question.key]),
    title: isOutdated && button("The gallery has changed: ask afresh", () => takePulse().then(loaded.reload), { class: "quiet" }),
    context: question && h(InPhoto, { face: question.faces[0], date: question.date }),
  });
}

/** The face in its photo. An answer does not wait for it. @param {{face: Sighting, date: string | null}} props */
function InPhoto({ face, date }) {
  const { data: photo } = useLoad(() => get(`page/faces/${face.face_id}/photo`), face.face_id, { aside: true, fixed: true });
  const picture = usePicture(face.photo ? photo?.photo_id : undefined, SIDE, face);
  if (!face.photo) return null;
  return h("figure", { class: "context" },
    h("div", { class: "stage" }, picture?.src
      ? h("div", { class: "frame" }, h("img", { src: picture.src, alt: "" }), h("span", { class: "box chosen", style: placed(face.box, picture) }))
      : picture && h("p", { class: "empty" }, "The photo is missing.")),
    h("figcaption", {}, link(`photos/face/${face.face_id}`, h("bdi", {}, fileName(face.photo))), ` · ${date ? dateInWords(date) : "no date"}`));
}
