"""`eval captions` at 20 px, with a full description of each photo in place of MM-CelebA-HQ's captions.

usage: python benchmarks/full_descriptions.py DATA [MODEL [SPLIT]]

A description is model-written, and gives sex, age and every true trait. Half of its words were kept out of training.
"""

import sys
import tempfile
from pathlib import Path
from random import Random

from markdown_tables import print_table

from lineament import Recognizer, evaluate_captions
from lineament.datasets.captions import read_attributes
from lineament.datasets.training_sets import read_training_set
from lineament.datasets.wording.lexicon import Lexicon
from lineament.datasets.wording.traits import traits_of
from lineament.datasets.wording.writer import Writer, choose_senses, senses_of


def descriptions_of(attributes: list[frozenset[str]]) -> list[str]:
    writer = Writer(Lexicon(unseen=True), random := Random(0))
    return [
        writer.write(choose_senses(traits, random, count=len(traits)), senses_of(traits)).text
        for traits in map(traits_of, attributes)
    ]


def lay_out(source: Path, root: Path, split: str) -> None:
    """Link the set into `root`, with new captions, and with this split's people as its test people."""
    photos = [one for one in read_training_set("celeba", source).photos if one.split == split]
    for path in source.iterdir():
        if path.name not in ("text", "splits.csv"):
            (root / path.name).symlink_to(path.absolute())
    (root / "splits.csv").write_text("person,split\n" + "".join(sorted({f"{one.person},test\n" for one in photos})))
    (root / "text").mkdir()
    for photo, text in zip(photos, descriptions_of(read_attributes(source, photos)), strict=True):
        (root / "text" / f"{Path(photo.path).stem}.txt").write_text(text)


def main(data: Path, model: str = "cgfr", split: str = "test") -> None:
    with tempfile.TemporaryDirectory() as root:
        lay_out(data / "mm-celeba-hq", Path(root), split)
        report = evaluate_captions(root, Recognizer(model), degrade="small-20").to_json()
    print(f"{report['photos']:,} photos of {report['people']} people\n")
    rows = {"fused": report} | report["controls"]
    print_table(["", "EER"], ([name, f"{100 * figures['eer']:.1f}"] for name, figures in rows.items()))
    low, high = report["eer_gain_interval"]
    print(f"The words lower the EER by {100 * report['eer_gain']:.1f} ({100 * low:.1f} to {100 * high:.1f})")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
