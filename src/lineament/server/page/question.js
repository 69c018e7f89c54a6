// "Who could this be?": some faces, their shortlist, and the ways to answer.
//
// A letter is never an answer: it goes to the name field, and the focus stays there until Escape or a number. So where the
// focus is decides what a key means, and no timer does. A question is drawn only once its pictures have come.

import { correct, exclusively } from "./changes.js";
import { confirmed, idsOf, inPhotoLink, said } from "./faces.js";
import { useLoad } from "./loading.js";
import { complain, notify } from "./notice.js";
import { face, fetchAhead, fetchFaces } from "./pictures.js";
import { get, isPassing } from "./server.js";
import { kept, state } from "./state.js";
import { button, h, isTyping, isolated, keycap, muted, problem, sentence, useEffect, useLayoutEffect, useRef, useState } from "./ui.js";
import { NOTHING_TYPED, WhoField, whoIsMeant } from "./who.js";
import { count, figure, fileName, nameOf, percent } from "./words.js";

const MOST_CHOICES = 5;
const NOT_SHOWN = "That was not taken, because the question was not on the screen yet. Look, and answer again.";

/** Its shortlist, after the person whom the faces are suggested as, if it lacks them. @param {Question} question @returns {Choice[]} */
function choicesOf({ person, person_id: id, faces: [lead], choices, examples }) {
  if (!person || !id || lead.person || choices.some((one) => one.person_id === id)) return choices;
  return [{ person, person_id: id, reasons: [lead.reason ?? "suggested by grouping"], example: examples[0] ?? null }, ...choices];
}

/** @param {Question | null} question */
export async function withPictures(question) {
  if (!question) return null;
  await fetchFaces([...idsOf(question.faces), ...choicesOf(question).map((one) => one.example)]);
  return question;
}

/** @param {number} faceId @param {boolean} wait For its shortlist. @param {AbortSignal} signal @returns {Promise<Question | null>} */
export const questionAbout = (faceId, wait, signal) => get(`page/faces/${faceId}/question`, { wait }, signal).then(withPictures);

/** A shortlist that comes late is added below what is shown, so that no key changes its meaning. @param {Question | null | undefined} question */
function useChoices(question) {
  const lateFor = question?.pending ? question.faces[0].face_id : 0;
  const late = useLoad(async (signal) => (lateFor ? questionAbout(lateFor, true, signal) : null), lateFor, { aside: true, fixed: true });
  const byPerson = new Map([...(question ? choicesOf(question) : []), ...late.data?.choices ?? []].map((one) => [one.person_id, one]));
  return { choices: [...byPerson.values()].slice(0, MOST_CHOICES), isComing: lateFor > 0 && !late.data && !late.error };
}

/** The answers that can be given to the ticked faces.
 * @param {Loaded<Question | null>} loaded @param {Map<number, boolean>} ticks @param {() => void} answered */
function answersTo(loaded, ticks, answered) {
  const { data: question, revision } = loaded, faces = question?.faces ?? [];
  const isTicked = (/** @type {Sighting} */ { face_id: id }) => faces.length === 1 || (ticks.get(id) ?? !question?.doubtful.includes(id));
  const ticked = idsOf(faces.filter(isTicked));
  // One that was only less sure, and was left alone, is not thereby refused.
  const unticked = idsOf(faces.filter((one) => !isTicked(one) && !question?.doubtful.includes(one.face_id)));

  /** @param {() => Promise<Correction>} work @param {(done: Correction) => void} tell @param {(isSaved: boolean) => void} [ended] */
  function give(work, tell, ended) {
    const save = () => exclusively(work, (done) => {
      tell(done);
      answered();
      ended?.(true);
    }).catch((error) => {
      ended?.(false);
      if (isPassing(error)) notify(error.message, { failed: true, action: button("Try again", save) });
      else complain(error);
    });
    return save();
  }

  return {
    isTicked, ticked,
    /** @param {() => Promise<Who>} who @param {(isSaved: boolean) => void} [ended] */
    name: (who, ended) => give(async () => correct("page/answer", { ...await who(), yes: ticked, no: unticked }, revision), confirmed, ended),
    refuse: (/** @type {Choice} */ one) => give(() => correct("page/answer", { person_id: one.person_id, yes: [], no: ticked }, revision),
      said((some) => `${some} will not be suggested as ${isolated(nameOf(one))} again.`)),
    nobody: () => give(() => correct("page/nobody", { ids: ticked }, revision), said((some) => `You will not be asked about ${some} again.`)),
    setAside: () => give(() => correct("api/corrections/not_a_face", { ids: ticked }, revision), said((some) => `Set aside ${some}.`)),
  };
}

/** @param {Record<string, (() => unknown) | undefined>} keys @param {() => void} startTyping */
function useKeys(keys, startTyping) {
  useLayoutEffect(() => {
    function onkeydown(event) {
      if (isTyping(event) || event.target.closest(".draft") || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      if (Object.hasOwn(keys, event.key)) {
        event.preventDefault();
        if (!event.repeat) keys[event.key]?.();
      } else if (/^(\S|Dead|Process)$/u.test(event.key)) startTyping();
    }
    document.addEventListener("keydown", onkeydown);
    return () => document.removeEventListener("keydown", onkeydown);
  });
}

/**
 * @param {{loaded: Loaded<Question | null>, skip: () => void, back?: () => void, answered?: () => void,
 *   title?: Content, note?: Content, context?: Content}} props `context` shows where the first face is from.
 */
export function QuestionCard({ loaded, skip, back, answered, title, note, context }) {
  const [typed, setTyped] = kept("name", NOTHING_TYPED), [ticks, setTicks] = kept("ticks", new Map());
  const [erasure, setErasure] = useState(state.erasure), card = useRef(/** @type {HTMLElement | null} */ (null));
  const isInterrupted = erasure !== state.erasure, question = isInterrupted || loaded.erasure !== state.erasure ? undefined : loaded.data;
  const { choices, isComing } = useChoices(question);
  useEffect(() => void fetchAhead(question?.ahead ?? []), [question]);
  const answers = answersTo(loaded, ticks, () => {
    setTicks(undefined);
    answered?.();
  });
  const isReady = Boolean(question) && loaded.isReady && !state.busy;

  const once = (/** @type {() => unknown} */ act, needsTicks = true) => () => {
    if (!isReady) return notify(NOT_SHOWN, { failed: true });
    return needsTicks && !answers.ticked.length ? notify("Tick at least one face first.", { failed: true }) : act();
  };
  const choose = (/** @type {Choice} */ one) => once(() => answers.name(async () => ({ person_id: one.person_id })));
  const keys = {
    ...Object.fromEntries([1, 2, 3, 4, 5].map((key) => [key, choices[key - 1] ? choose(choices[key - 1]) : once(() => notify(`Nobody has the number ${key} here.`))])),
    0: once(answers.nobody), "-": choices[0] && once(() => answers.refuse(choices[0])), Delete: once(answers.setAside),
    ArrowRight: once(skip, false), ArrowLeft: back && once(back, false),
  };
  useKeys(keys, () => card.current?.querySelector("form input")?.["focus"]());

  /** The field is free for the next name at once. If this one is not saved, it comes back until it is. @param {Typed} sent */
  const submit = (sent) => once(() => {
    setTyped(undefined);
    const ended = (isSaved) => setTyped((now) => (now.text && now !== sent ? now : isSaved ? NOTHING_TYPED : sent));
    if (!/^[0-5]$/.test(sent.text)) return answers.name(() => whoIsMeant(sent), ended);
    card.current?.focus({ preventScroll: true });
    return keys[sent.text]();
  })();

  const other = (label, cap, key) => button([label, keycap(cap)], keys[key], { "aria-keyshortcuts": key, key });
  function onkeydown({ key, target, repeat, altKey, metaKey }) {
    if (key === "Escape") card.current?.focus({ preventScroll: true });
    else if (key.startsWith("Arrow") && target.value === "" && !(repeat || altKey || metaKey)) keys[key]?.(); // there is no text to move in
  }

  const lead = question?.faces[0], isHeap = Boolean(question?.faces[1]), isLikely = choices.reduce((sum, one) => sum + (one.probability ?? 1), 0) >= 0.5;
  return h("section", { ref: card, class: "card question", "aria-label": "Question", tabindex: -1, "data-ready": isReady, onkeydown },
    h("div", { class: "row spread" }, h("h2", {}, lead?.person ? "Who this is" : "Who could this be?"), title),
    note,
    loaded.error && problem(loaded.error),
    isInterrupted && h("p", { class: "warning" }, "Someone was erased meanwhile, so this question may have changed. ", button("Continue", () => setErasure(state.erasure))),
    h("div", { class: "asking" },
      question && (isHeap ? heap(question, answers, (id, on) => setTicks((now) => new Map(now).set(id, on))) : context),
      h("div", { key: "answers", class: "answering" },
        lead && [
          lead.conflict && h("p", { class: "warning" }, `${sentence(lead.conflict)}.`),
          choices.length > 0 && !isLikely && h("p", {}, "Nobody who has a name is a likely fit. The nearest:"),
          h("ol", { class: `shortlist ${isLikely ? "led" : ""}` }, choices.map((one, at) => h("li", {}, choice(one, at + 1, lead, keys[at + 1])))),
          !choices.length && h("div", { class: "row alone" }, face(lead.face_id, "The face"),
            !lead.person && muted(isComing ? "Working out who it could be…" : "It looks like nobody who has a name yet.")),
        ],
        h("form", { key: "name", onsubmit: () => (typed.text.trim() ? submit(typed) : null) },
          h(WhoField, {
            label: choices.length || lead?.person ? "Someone else" : "Their name", typed, set: setTyped, onpick: submit, optional: true, floating: true,
            input: { placeholder: "Just start typing", enterkeyhint: "done" },
            hint: h("span", { class: "keys" }, "Enter confirms, and Esc leaves the field."),
          })),
        h("div", { class: "row others" },
          choices[0] && other(["Not ", h("bdi", {}, nameOf(choices[0]))], "−", "-"),
          other("Nobody I know", "0", "0"), other("Not a face", "Del", "Delete"), back && other("Back", "←", "ArrowLeft"), other("Skip", "→", "ArrowRight")),
        isHeap && context)));
}

/** @param {Choice} one @param {number} key @param {Sighting} lead @param {() => unknown} choose */
function choice(one, key, lead, choose) {
  const figureOf = (id, age, label) => h("span", { class: "aged" }, face(id, label), age && h("span", { class: "badge" }, `Age ${[...new Set(age)].join("–")}`));
  // The first reason names a face by its id, which means nothing here.
  const reasons = one.score == null ? one.reasons : [`their likest face scores ${figure(one.score)}`, ...one.reasons.slice(1)];
  return button([
    h("span", { class: "pair" }, figureOf(lead.face_id, one.age, "This face"), figureOf(one.example, one.example_age, "Their face")),
    h("span", { class: "case" },
      h("b", {}, h("bdi", {}, nameOf(one))),
      one.probability != null
        && h("span", { class: "chance" }, h("span", { class: "bar" }, h("span", { style: { width: `${100 * one.probability}%` } })), percent(one.probability)),
      reasons.length > 0 && h("small", {}, `${sentence(reasons.join("; "))}.`)),
    keycap(String(key)),
  ], choose, { "aria-keyshortcuts": key });
}

/** @param {Question} question @param {ReturnType<typeof answersTo>} answers @param {(id: number, on: boolean) => void} tick */
function heap({ faces, doubtful }, { isTicked, ticked }, tick) {
  const tile = (/** @type {Sighting} */ one) => h("li", { key: one.face_id },
    h("label", { title: one.reason },
      h("input", { type: "checkbox", checked: isTicked(one), "aria-label": `The face in ${fileName(one.photo)}`, onchange: ({ target }) => tick(one.face_id, target.checked) }),
      face(one.face_id), doubtful.includes(one.face_id) && h("span", { class: "badge unsure" }, "Less sure")),
    inPhotoLink(one));
  // Among the ticks an arrow moves the focus, and skips nothing.
  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key], boxes = [...event.currentTarget.querySelectorAll("input")];
    if (!step) return;
    event.preventDefault();
    boxes[boxes.indexOf(event.target) + step]?.focus();
  }
  return h("div", { class: "heap" },
    h("h3", {}, `Your answer is for the ${count(ticked.length, "ticked face")}`, h("small", {}, " Untick any that is someone else.")),
    h("ul", { class: "grid faces", onkeydown }, faces.map(tile)));
}
