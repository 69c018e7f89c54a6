// A field for a name, with the known people under it. The arrows reach them.

import { useLoad } from "./loading.js";
import { face } from "./pictures.js";
import { get } from "./server.js";
import { bound, field, h, useId, useLayoutEffect, useRef } from "./ui.js";
import { count, lifeInWords, nameOf } from "./words.js";

const OFFERED = 20;

/** @type {Typed} */
export const NOTHING_TYPED = { text: "", picked: null };

/** @param {Person} person */
export const about = (person) => [person.other_names?.join(", "), lifeInWords(person), count(person.faces, "face"), person.description].filter(Boolean).join(" · ");

/** @param {string} name @returns {Promise<Person[]>} */
const peopleLike = async (name) => (await get("page/people", { name, offset: 0, limit: OFFERED })).items;

/** Capitals and spaces aside. An accent makes another name. @param {string} name */
const plain = (name) => name.normalize().trim().replace(/\s+/g, " ").toLowerCase();

/**
 * Who is meant: the one who was picked, or else the one person with the very name that was typed, or else someone new.
 * @param {Typed} typed @param {{onlyKnown?: boolean, except?: number, insist?: boolean}} [options]
 *   With `insist`, a name that is taken must be picked, since it may be a namesake's.
 * @returns {Promise<Who>}
 */
export async function whoIsMeant({ text, picked, early }, { onlyKnown = false, except, insist = false } = {}) {
  if (early) throw new Error("That was not taken, because the list of names was not on the screen yet. Look, and confirm again.");
  const alike = picked ? [] : (await peopleLike(text)).filter((one) => one.person_id !== except), isIt = (name) => plain(name) === plain(text);
  const same = alike.filter((one) => isIt(one.person)), isOtherName = !same.length && alike.some((one) => one.other_names?.some(isIt));
  if (isOtherName || same.length > (insist ? 0 : 1)) throw new Error("That name is in the gallery already. Choose who is meant from the list, or a new person.");
  const known = picked ?? same[0];
  if (known && known !== "new") return { person_id: known.person_id };
  if (onlyKnown) throw new Error("Choose someone from the list.");
  return { name: text, new: true };
}

/**
 * `onpick` follows a click on the list. With `floating`, the list shows only while something is typed.
 * @param {{label: string, typed: Typed, set: (typed: Typed) => void, onpick?: (typed: Typed) => void, optional?: boolean,
 *   onlyKnown?: boolean, except?: number, floating?: boolean, hint?: Content, input?: object}} props
 */
export function WhoField({ label, typed, set, onpick, optional = false, onlyKnown = false, except, floating = false, hint, input }) {
  const id = useId(), list = useRef(/** @type {HTMLElement | null} */ (null)), { text, picked } = typed;
  const isOpen = !floating || !/^\s*\d?$/.test(text);
  const found = useLoad(async () => (isOpen ? peopleLike(text) : []), text, { aside: true, keep: true });
  /** @type {(Person | "new")[]} */
  const options = [...(found.data ?? []).filter((one) => one.person_id !== except), ...(text.trim() && !onlyKnown ? [/** @type {const} */ ("new")] : [])];
  const idOf = (one) => one?.person_id ?? one, active = options.findIndex((one) => idOf(one) === idOf(picked));
  useLayoutEffect(() => list.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);
  useLayoutEffect(() => void (typed.early && found.isReady && set({ text, picked: options[0] ?? null })));

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !isOpen) return;
    event.preventDefault();
    // Until then the list is that of other letters.
    set(found.isReady ? { text, picked: options[Math.min(active + step, options.length - 1)] ?? null } : { text, picked, early: step > 0 });
  }

  const option = (/** @type {Person | "new"} */ one, index) => h("li", {
    key: idOf(one), id: `${id}-${index}`, role: "option", "aria-selected": index === active,
    onmousedown: (event) => event.preventDefault(),
    onclick: () => {
      set({ text, picked: one });
      onpick?.({ text, picked: one });
    },
  }, one === "new"
    ? h("span", {}, "A new person: ", h("bdi", {}, text.trim()))
    : [face(one.face_id), h("span", {}, h("bdi", {}, nameOf(one)), h("small", {}, about(one)))]);

  return h("div", { class: floating ? "who floating" : "who" },
    field(label, h("input", {
      required: !optional && !picked, maxlength: 500, role: "combobox", "aria-controls": id, "aria-expanded": isOpen,
      "aria-activedescendant": active < 0 ? null : `${id}-${active}`, onkeydown, ...input, ...bound(text, (now) => set({ text: now, picked: null })),
    }), hint),
    h("ul", { ref: list, class: "known", id, role: "listbox", "aria-label": "People", "aria-busy": !found.isReady, hidden: !isOpen || !options.length }, options.map(option)));
}
