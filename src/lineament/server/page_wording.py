"""The library's errors in the page's terms: with no arguments or ids, and with a next step."""

from collections.abc import Mapping

from lineament.errors import Code

_WORDING: dict[Code, str] = {
    "already_enrolled": "{problem}. Open that person and take the face out first.",
    "ambiguous_date": "{problem}. Write the year first, or choose the order of dates.",
    "ambiguous_face": "{photo} shows several faces. Pick the one that you mean.",
    "ambiguous_folder": "{problem}. Which folder is meant? Choose it, and import it again.",
    "ambiguous_names": "{problem}. Choose what commas mean, and import it again.",
    "bad_name": "That cannot be a name. Type another.",
    "download_failed": "A model could not be downloaded. Check the connection, and try again.",
    "face_exists": "That face has been found already. Cancel, and click it in the photo to name it.",
    "faces_changed": "Those faces have changed meanwhile. The page now shows them as they are.",
    "invalid_arguments": "{subject}. Check what you chose, and try again.",
    "missing_extra": "{problem}. Ask whoever installed Lineament to add it.",
    "namesakes": "Several people are named {name}. Choose one of them from the list.",
    "no_catalogue_header": "{problem}. Type your own headings, and import it again.",
    "no_such_record": "That is no longer in the gallery. The page now shows what is.",
    "step_blocked": (
        "That cannot be {verb}, because step {blocker} rests on it: {blocker_words}. Undo that first, in History."
    ),
    "step_outdated": "That cannot be redone, because its people or faces have changed since. Name them again.",
    "step_unchanged": "That has been done already. History shows what stands.",
    "uncalibrated": "This model cannot yet say which faces match. Ask whoever installed Lineament to calibrate it.",
}


def for_the_page(code: Code, fields: Mapping[str, object]) -> str:
    return _WORDING.get(code, "{problem}").format_map(fields)
