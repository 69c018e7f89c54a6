"""What a description can say of a face, in terms of CelebA's attributes. `Attractive` is left out on purpose."""

from collections.abc import Callable

_Test = Callable[[frozenset[str]], bool]


def _any_of(*names: str) -> _Test:
    return lambda held: not held.isdisjoint(names)


def _none_of(*names: str) -> _Test:
    return lambda held: held.isdisjoint(names)


# Each stands for one attribute.
PLAIN = {
    "male": "Male",
    "young": "Young",
    "black_hair": "Black_Hair",
    "brown_hair": "Brown_Hair",
    "blond_hair": "Blond_Hair",
    "grey_hair": "Gray_Hair",
    "wavy_hair": "Wavy_Hair",
    "straight_hair": "Straight_Hair",
    "bald": "Bald",
    "bangs": "Bangs",
    "bushy_brows": "Bushy_Eyebrows",
    "arched_brows": "Arched_Eyebrows",
    "eye_bags": "Bags_Under_Eyes",
    "narrow_eyes": "Narrow_Eyes",
    "big_nose": "Big_Nose",
    "pointy_nose": "Pointy_Nose",
    "big_lips": "Big_Lips",
    "high_cheekbones": "High_Cheekbones",
    "rosy_cheeks": "Rosy_Cheeks",
    "chubby": "Chubby",
    "double_chin": "Double_Chin",
    "oval_face": "Oval_Face",
    "pale": "Pale_Skin",
    "smiling": "Smiling",
    "mouth_open": "Mouth_Slightly_Open",
    "stubble": "5_o_Clock_Shadow",
    "goatee": "Goatee",
    "moustache": "Mustache",
    "sideburns": "Sideburns",
    "glasses": "Eyeglasses",
    "hat": "Wearing_Hat",
    "earrings": "Wearing_Earrings",
    "necklace": "Wearing_Necklace",
    "tie": "Wearing_Necktie",
    "lipstick": "Wearing_Lipstick",
    "makeup": "Heavy_Makeup",
}
_TESTS: dict[str, _Test] = {trait: _any_of(attribute) for trait, attribute in PLAIN.items()} | {
    "beard": _none_of("No_Beard"),
    "receding": _any_of("Receding_Hairline", "Bald"),
    # CelebA has no label for these three, so each is the nearest that its labels can say.
    "dark_hair": _any_of("Black_Hair", "Brown_Hair"),
    "red_hair": _none_of("Black_Hair", "Blond_Hair", "Gray_Hair", "Bald", "Wearing_Hat"),
    "elderly": lambda held: "Young" not in held and not held.isdisjoint(("Gray_Hair", "Bald")),
}
TRAITS = tuple(_TESTS)
LABELLED = (*PLAIN, "beard", "receding")


def traits_of(attributes: frozenset[str]) -> dict[str, bool]:
    return {trait: test(attributes) for trait, test in _TESTS.items()}
