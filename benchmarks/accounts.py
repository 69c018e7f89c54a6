"""Users with four accounts each: are they recognised, and does `duplicates` find them?

usage: python benchmarks/accounts.py LFW_PHOTOS

Each account has one photo, and a fifth photo is the probe. There are ten rounds, each with other people.
"""

import sys
from collections import Counter
from pathlib import Path

from markdown_tables import print_table
from sizes import sized

from lineament import Gallery, Recognizer

USERS, ACCOUNTS, ROUNDS, OTHERS = sized((10, 4, 10, 100), (2, 3, 1, 4))


def tried(recognizer: Recognizer, users: list[list], others: list) -> Counter:
    with Gallery(":memory:", recognizer) as gallery:
        entries = [(f"{user} {n}", face) for user, faces in enumerate(users) for n, face in enumerate(faces[:ACCOUNTS])]
        list(gallery.enroll_each([*entries, *((f"other{n} 0", face) for n, face in enumerate(others))], crops=False))
        names = [gallery.identify(faces[ACCOUNTS])[0].person or "nobody" for faces in users]
        sets = [([name.split()[0] for name in one.people]) for one in gallery.duplicates()]
    return Counter(
        recognised=sum(name.split()[0] == str(user) for user, name in enumerate(names)),
        whole=sum(len(set(one)) == 1 and len(one) == ACCOUNTS for one in sets),
        wrong=sum(len(set(one)) > 1 for one in sets),
    )


def main(folder: Path) -> None:
    recognizer, people = Recognizer(), [sorted(person.glob("*.jpg")) for person in sorted(folder.iterdir())]

    def faces(photos: list[Path]) -> list:
        return [found[0] for _, found in recognizer.faces_of_each(photos, face="central")]

    users = [
        faces(photos[: ACCOUNTS + 1]) for photos in [each for each in people if len(each) > ACCOUNTS][: USERS * ROUNDS]
    ]
    others = faces([each[0] for each in people if len(each) == 1][: OTHERS * ROUNDS])
    cases = {
        "3 people": [([user], others[2 * n : 2 * n + 2]) for n, user in enumerate(users)],
        "110 people": [(users[n::ROUNDS], others[n::ROUNDS]) for n in range(ROUNDS)],
    }
    totals = {name: sum((tried(recognizer, *one) for one in its), Counter()) for name, its in cases.items()}
    head = ["Among", f"Recognised, of {len(users)}", "Listed with all four accounts", "Sets with someone else"]
    print_table(
        head, ([name, *(str(its[key]) for key in ("recognised", "whole", "wrong"))] for name, its in totals.items())
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
