// A field for a name, with the known people under it. The arrows reach them.

import { field, fill, h } from "./dom.js";
import { face } from "./pictures.js";
import { get } from "./server.js";
import { count, fileName } from "./words.js";

const OFFERED = 20;
let fields = 0;

/** What tells namesakes apart. @param {Person} person */
export const about = (person) =>
  [count(person.faces, "face"), person.first_photo && `first in ${fileName(person.first_photo)}`, person.description].filter(Boolean).join(" · ");

/**
 * `chosen()` gives a known person, or a new name. A typed name that someone has, in any case, means them.
 * @param {string} label @param {{optional?: boolean, onlyKnown?: boolean, except?: number, insist?: boolean, onpick?: () => void}} [options]
 *   With `insist`, it asks whether such a name is theirs or a namesake's.
 */
export function whoField(label, { optional = false, onlyKnown = false, except, insist = false, onpick } = {}) {
  const id = `who-${++fields}`;
  /** @type {(Person | null)[]} The last is null, for a new person. */
  let options = [];
  let active = -1, loading = Promise.resolve();
  const list = h("ul", { class: "known", id, role: "listbox", "aria-label": "People" });
  const input = h("input", {
    required: !optional, maxlength: 500, autocomplete: "off", role: "combobox", "aria-controls": id, "aria-expanded": "true",
    oninput: load, onkeydown,
  });

  function load() {
    const typed = input.value;
    active = -1;
    loading = get("page/people", { name: typed, offset: 0, limit: OFFERED }).then(({ items }) => {
      if (typed !== input.value) return;
      options = [...items.filter((one) => one.person_id !== except), ...(typed.trim() && !onlyKnown ? [null] : [])];
      fill(list, options.map(option));
      activate(-1);
    });
    loading.catch(() => fill(list));
  }

  function option(person, index) {
    const onclick = () => {
      activate(index);
      input.required = false;
      if (onpick) onpick();
      else if (!insist) input.form?.requestSubmit();
    };
    return h("li", { id: `${id}-${index}`, role: "option", onclick }, person
      ? [face(person.face_id), h("span", {}, h("bdi", {}, person.person), h("small", {}, about(person)))]
      : h("span", {}, "A new person: ", h("bdi", {}, input.value.trim())));
  }

  function activate(index) {
    active = index;
    [...list.children].forEach((item, at) => (item.ariaSelected = String(at === index)));
    list.children[index]?.scrollIntoView({ block: "nearest" });
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `${id}-${index}`);
    input.required = !optional && index < 0;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    loading = loading.then(() => activate(Math.max(-1, Math.min(active + step, options.length - 1))));
  }

  /** @returns {Promise<Who & {known?: Person}>} */
  async function chosen() {
    await loading.catch(() => {
      load();
      return loading;
    });
    const same = options.filter((one) => one?.as_typed);
    if (active < 0 && (same.length > 1 || (same.length && insist))) {
      throw new Error("That name is in the gallery already. Choose who is meant from the list, or a new person.");
    }
    const known = active < 0 ? same[0] : options[active];
    if (!known && onlyKnown) throw new Error("Choose someone from the list.");
    return known ? { person_id: known.person_id, known } : { name: input.value, new: same.length > 0 };
  }

  load();
  return { element: h("div", {}, field(label, input), list), input, chosen, load };
}

/** As the server takes it. @param {Who} who */
export const asSent = ({ person_id, name }) => (person_id ? { person_id } : { name });
