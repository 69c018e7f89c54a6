// Keep in step with the server: which gallery it serves, and how that stands.

import { catchUp } from "./loading.js";
import { notify } from "./notice.js";
import { dropPictures } from "./pictures.js";
import { get } from "./server.js";
import { state, update } from "./state.js";

const MILLISECONDS = 1500;
let asked = 0, answered = 0, isPointerDown = false;

/** Ask how things stand. A late answer is dropped, so the revision goes back only if the gallery did. */
export async function takePulse() {
  const number = ++asked, seen = state.revision;
  const pulse = await get("page/pulse").catch((away) => ({ away }));
  if (number < answered) return;
  answered = number;
  if (pulse.away) return update(pulse);
  if (state.gallery && (pulse.gallery !== state.gallery || pulse.revision < seen)) startAfresh();
  if (pulse.erasure !== state.erasure) dropPictures();
  if (pulse.erasure !== state.erasure && !state.busy && state.gallery) update({ notice: null });
  update({ ...pulse, revision: Math.max(pulse.revision, state.revision), away: null, beat: state.beat + 1 });
}

/** The old gallery's ids mean other faces, people and steps here. */
function startAfresh() {
  for (const key of Object.keys(sessionStorage)) if (key !== "token") sessionStorage.removeItem(key);
  dropPictures();
  history.replaceState(null, "", "#/");
  update({ gallery: "", revision: 0, dialogs: [], kept: new Map(), opening: state.opening + 1 });
  notify("This address now serves another gallery, or an earlier copy. The page has started afresh.");
}

/** Nothing moves under a pressed button, or where one click would act on what the pointer is over. */
const isHeld = () => isPointerDown || (matchMedia("(hover: hover)").matches && document.querySelector(".holds:hover") !== null);

export async function followServer() {
  await takePulse();
  if (!state.away && !state.busy) catchUp(isHeld());
}

export async function keepFollowing() {
  await followServer();
  setTimeout(keepFollowing, document.hidden ? 4 * MILLISECONDS : MILLISECONDS);
}

for (const kind of ["pointerdown", "pointerup", "pointercancel"]) {
  window.addEventListener(kind, () => (isPointerDown = kind === "pointerdown"), true);
}
