// Ask a question, or say what happened.

import { button, count, field, fill, h, problem, showsLatest } from "./dom.js";
import { face, get } from "./server.js";

const NOTICE_SECONDS = 10;
let noticeTimer;

export function notify(text, { failed = false, action } = {}) {
  const notice = document.querySelector("#notice");
  const dismiss = () => fill(notice);
  fill(notice, h("div", { class: failed && "failed" },
    h("span", {}, text), action, button("×", dismiss, { "aria-label": "Dismiss" })));
  clearTimeout(noticeTimer);
  if (!failed) noticeTimer = setTimeout(dismiss, NOTICE_SECONDS * 1000);
}

export function openDialog(title, content, kind) {
  const dialog = h("dialog", { class: kind, "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form that stays open, with the cause, while `act` fails. Resolves with its result, or null if cancelled. */
export function ask(title, content, verb, act, { danger = false } = {}) {
  return new Promise((resolve) => {
    const outcome = h("div");
    const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
    const onsubmit = async () => {
      if (form.ariaBusy === "true") return;
      form.ariaBusy = "true";
      try {
        const result = await act();
        dialog.close();
        resolve(result);
      } catch (error) {
        fill(outcome, problem(error));
      }
      form.ariaBusy = "false";
    };
    const form = h("form", { onsubmit }, content, outcome,
      h("div", { class: "row end" }, button("Cancel", () => dialog.close()), confirm));
    const dialog = openDialog(title, form);
    dialog.addEventListener("close", () => form.ariaBusy === "true" || resolve(null));
  });
}

export const nameInput = (properties) => h("input", { required: true, maxlength: 500, autocomplete: "off", ...properties });

/** Calls `act` with a typed `name`, or with the `person_id` of someone chosen from the list under it. */
export function askWho(title, verb, act, { about, optional = false, except } = {}) {
  let chosen;
  const known = h("div", { class: "known" });
  const show = showsLatest(known);
  const choice = ({ person, face_id }) => button(
    [face(face_id), h("span", {}, person.person), h("small", {}, count(person.faces, "face"))],
    () => {
      input.value = person.person;
      chosen = person.person_id;
      input.form.requestSubmit();
    });
  const suggest = () => show(async () => {
    const { items } = await get("page/people", { name: input.value, offset: 0, limit: 5 });
    return items.filter(({ person }) => person.person_id !== except).map(choice);
  });
  const input = nameInput({ required: !optional, oninput: () => { chosen = null; suggest(); } });
  suggest();
  const content = [about && h("p", {}, about), field(optional ? "Name, if known" : "Name", input), known];
  return ask(title, content, verb, () => act(chosen ? { person_id: chosen } : { name: input.value }));
}
