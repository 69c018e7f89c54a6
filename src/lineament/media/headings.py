"""Read a name as libraries head it: the surname first, and perhaps years, as in "Hill, Mary, 1889-1967"."""

import re
from functools import lru_cache

_YEAR = r"(?:(?:approximately|approx\.|circa|ca?\.) ?)?\d{3,4}\??(?: or \d+)?"
_LIFE = re.compile(
    rf"(?:, ?| ?\()((?:(?:b\.|born|d\.|died|fl\.|active) ?{_YEAR}(?:-{_YEAR})?|{_YEAR} ?- ?(?:{_YEAR})?|- ?{_YEAR}))"
    r"\)?(?:,? ?[a-z ]+)?[.,]?$"  # and a role, such as "photographer"
)
_SUBDIVISION = re.compile(r"(?<=[\w.)])(?: ?-)? ?-- ?[A-Z].*")  # such as --Portraits
_ABBREVIATION = re.compile(r"\b(\w|jr|sr|mrs?|dr|rev|st)\.$", re.IGNORECASE)
_QUALIFIER = re.compile(r" ?\(.*?\)")


def split_years(piece: str) -> tuple[str, str | None]:
    """A name, and the years that follow it, as they are written."""
    if "," in piece:
        piece = _SUBDIVISION.sub(lambda found: "-" * found[0].lstrip().startswith(("---", "- ")), piece)
    life = _LIFE.search(re.sub("[\u2010-\u2015]", "-", piece))
    return (piece[: life.start()], life[1].strip()) if life and life.start() else (piece, None)


@lru_cache(maxsize=10_000)
def given_first(heading: str) -> str | None:
    """Turn "King, Martin Luther, Jr." about. None if it is not one person's name in that form."""
    import nameparser  # slow to import, and few catalogues need it

    heading = heading if _ABBREVIATION.search(heading) else heading.removesuffix(".")
    qualifier = "".join(_QUALIFIER.findall(heading))
    if re.search(r"\b\w\. ?\(", heading):  # the brackets only spell the initials out
        qualifier = ""
    name = nameparser.parse(heading := _QUALIFIER.sub("", heading))
    if heading.count(",") == 1 and not name.generation:  # as it is written, where the library would respace initials
        surname, given = heading.split(",")
        return f"{given.strip()} {surname}{qualifier}"
    if not name.family or any(one.kind is nameparser.AmbiguityKind.COMMA_STRUCTURE for one in name.ambiguities):
        return None
    if name.given and name.title.islower():  # a role
        name = name.replace(title="")
    turned = name.render('{title} {given} {middle} "{nickname}" {family}')
    return turned + f", {name.suffix}" * bool(name.suffix) + qualifier
