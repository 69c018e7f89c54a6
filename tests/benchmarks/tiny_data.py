"""A DATA folder in the layout of the public sets, filled from a few dozen research photos with made-up labels."""

import random
import shutil

from layouts import write
from made_media import acted, write_film
from PIL import Image

from lineament.datasets.wording.traits import PLAIN

_KNOWN = ["Male", "Young", "No_Beard", *PLAIN.values()]
ATTRIBUTES = [*_KNOWN, *(f"Other_{number}" for number in range(40 - len(_KNOWN)))]
AGES = (2, 9, 16, 30, 60)


def lay_out(root, photos):
    people = [sorted(folder.iterdir()) for folder in sorted((photos / "people").iterdir())]
    strangers = sorted((photos / "strangers").rglob("*.jpg"))
    _celeba(root / "mm-celeba-hq", {"train": people[:4], "validation": people[4:10], "test": people[10:16]})
    _lfw(root / "lfw", people[16:22], strangers[:6])
    _cfp(root / "cfp", people[22:24])
    for number, photo in enumerate(people[24]):
        _copy(photo, root / f"celeba-64/train/small/{number}.jpg")
    for person, theirs in enumerate(people[25:27]):
        for age, photo in zip((2, 4, 20, 40), theirs, strict=True):
            _copy(photo, root / f"family/{person}/{person}A{age}.JPG")
    for split, some in {"train": strangers[6:11], "validation": strangers[11:16], "test": strangers[16:26]}.items():
        for number, photo in enumerate(some):
            _copy(photo, root / f"utkface/{split}/{AGES[number % 5]}_0_{number}_0.jpg")
    for name, photo in zip("abc", (*people[27][:2], strangers[26]), strict=True):
        _copy(photo, root / f"cacd-vs/images/{name}.jpg")
    write(
        root / "cacd-vs/pairs.csv", ["a,b,same,fold", "images/a.jpg,images/b.jpg,1,1", "images/a.jpg,images/c.jpg,0,1"]
    )
    for name, photo in zip("ab", strangers[27:], strict=False):
        _copy(photo, root / f"crowds/{name}.jpg")
    write(
        root / "crowds/boxes.csv", ["photo,width,height,x1,y1,x2,y2", *(f"{n}.jpg,250,250,80,65,170,185" for n in "ab")]
    )
    (root / "clips/signers").mkdir(parents=True)
    write_film(root / "clips/signers/a.mp4", acted([(Image.open(strangers[29]), 0, 1, 40)], 1))
    return root


def _copy(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(photo, path)


def _celeba(root, splits):
    people = [(split, theirs) for split, some in splits.items() for theirs in some]
    photos = [(person, photo) for person, (_, theirs) in enumerate(people) for photo in theirs]
    chance, attributes = random.Random(0), []
    for number, (person, photo) in enumerate(photos):
        _copy(photo, root / f"image/{number}.jpg")
        write(root / f"text/{number}.txt", (f"This person has {hair} hair." for hair in chance.sample(_KNOWN, 3)))
        held = [person % 2, number // 2 % 2, *(chance.random() < 0.3 for _ in ATTRIBUTES[2:])]
        attributes.append(f"{number}.jpg " + " ".join("1" if each else "-1" for each in held))
    write(root / "list_attr_celeba.txt", [len(photos), " ".join(ATTRIBUTES), *attributes])
    write(root / "identity_CelebA.txt", (f"{number}.jpg {person}" for number, (person, _) in enumerate(photos)))
    mapping = (f"{number} {number} {number}.jpg" for number in range(len(photos)))
    write(root / "CelebA-HQ-to-CelebA-mapping.txt", ["idx orig_idx orig_file", *mapping])
    write(root / "splits.csv", ["person,split", *(f"{person},{split}" for person, (split, _) in enumerate(people))])


def _lfw(root, people, strangers):
    for photo in (*(photo for theirs in people for photo in theirs), *strangers):
        _copy(photo, root / "lfw" / photo.stem[:-5] / photo.name)
    names = [theirs[0].stem[:-5] for theirs in people]
    write(root / "pairs.txt", ["3\t1", *(f"{names[n]}\t1\t2\n{names[n]}\t1\t{names[n + 1]}\t2" for n in range(3))])


def _cfp(root, people):
    for letter, pose, take in (("F", "frontal", 0), ("P", "profile", 1)):
        paths = [f"Data/Images/10{person}/{pose}/01.jpg" for person in range(len(people))]
        for path, theirs in zip(paths, people, strict=True):
            _copy(theirs[take], root / path)
        write(root / f"Protocol/Pair_list_{letter}.txt", (f"{n} ../{path}" for n, path in enumerate(paths, 1)))
    for fold in (1, 2):
        write(root / f"Protocol/Split/FP/0{fold}/same.txt", [f"{fold},{fold}"])
        write(root / f"Protocol/Split/FP/0{fold}/diff.txt", [f"{fold},{3 - fold}"])
