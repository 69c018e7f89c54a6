"""The library's messages in the page's own terms: with no flags or ids, and with a next step."""

import re

_GONE = "That is no longer in the gallery. The page now shows what is."
_REWORDED = {
    r"(?:no (?:face|group|photo|step|job)\b.* has the (?:id|number)|nobody has the id) .*": _GONE,
    r"(?:no name is suggested for face|face \d+ is in no group|group \d+ is ).*": (
        "Those faces have changed meanwhile. The page now shows them as they are."
    ),
    r"(.*: this face is already enrolled as .*); to move it.*": r"\1. Open that person and take the face out first.",
    r"\d+ people are named (.*); write .*": r"Several people are named \1. Choose one of them from the list.",
    r".*: this form is kept for ids.*": "That cannot be a name. Type another.",
    r"(.*): \d+ faces (?:of similar size|are about as prominent).*": (
        r"\1 shows several faces. Pick the one that you mean."
    ),
    r"(.*): that box is around face.*": "That face has been found already. Close this, and name it in Review.",
    r"step \d+ cannot be (\w+), as later work rests on it.*": (
        r"That cannot be \1, because later work rests on it. Undo that first, in History."
    ),
    r"step \d+ cannot be redone.*": (
        "That cannot be redone, because its people or faces have changed since. Name them again."
    ),
    r"step \d+ is (?:undone already|not undone)": "That has been done already. History shows what stands.",
    r"(.*); --photo-column and --people-column name others": r"\1. Type your own headings, and import it again.",
    r"(.*); give --separator .*": r"\1. Choose what commas mean, and import it again.",
    r"(.*); give --dates .*": r"\1. Write the year first, or choose the order of dates.",
    r"(.*) needs the media extra.*": r"\1 needs Lineament's media extra. Ask whoever installed Lineament to add it.",
    r".*(?:LINEAMENT_MODELS|Hugging Face).*": "A model could not be downloaded. Check the connection, and try again.",
    r"this server may open no folder.*": (
        "No folder of photos was allowed when Lineament was started. Start it again with one."
    ),
    r"(.*: )?face \d+ stays (.*)": r"\1a face stays \2",
    r"(.*); face \d+ is kept, marked missing": r"\1; that face is kept, marked missing",
    r"(.*: keeps .*) for face \d+, who is (.*)": r"\1 for a face that is \2",
    r"(.*); scan it first": r"\1. Scan the folder, and try again.",
}


def for_the_page(message: str) -> str:
    for pattern, wording in _REWORDED.items():
        if match := re.fullmatch(pattern, message, re.DOTALL):
            return match.expand(wording)
    return message
