"""Small benchmarks in each published layout, with three real faces as their people. Each returns its ROOT."""

import pickle
from pathlib import Path

import numpy as np
from PIL import Image
from scenes import COLLINS, HOPPER, STRANGER, encoded, page, retaken, saved
from scipy.io import savemat

from lineament import Recognizer

PEOPLE = {"Ada": HOPPER, "Bo": COLLINS, "Cy": STRANGER}
NAMES = list(PEOPLE)
FACES = [(name, take) for name in NAMES for take in (1, 2)]
# Ten folds of one pair of each kind: (name, take, name, take, same).
SAME = [(NAMES[fold % 3], 1, NAMES[fold % 3], 2, True) for fold in range(10)]
DIFFERENT = [(NAMES[fold % 3], 1, NAMES[(fold + 1) % 3], 2, False) for fold in range(10)]
PAIRS = [pair for fold in zip(SAME, DIFFERENT, strict=True) for pair in fold]


def photo(name, take):
    return retaken(PEOPLE[name], take)


def with_another(name, take):
    """The subject in the box 50, 30, 150 x 170, and someone larger and more central."""
    other = photo(NAMES[NAMES.index(name) - 1], 1).resize((330, 330))
    return page((700, 330), (photo(name, take), (0, 0)), (other, (250, 0)))


def write(path, lines):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def save_photos(pattern, draw=photo):
    for name, take in FACES:
        saved(draw(name, take), pattern.format(name=name, take=take, number=NAMES.index(name) + 1))


def lfw():
    save_photos("set/lfw/{name}/{name}_000{take}.jpg")
    lines = (f"{a}\t{i}\t{j}" if same else f"{a}\t{i}\t{b}\t{j}" for a, i, b, j, same in PAIRS)
    write("set/pairs.txt", ["10\t1", *lines])
    return "set"


def cross(kind):
    save_photos("set/images/{name}_{take}.jpg")
    lines = (f"{a}_{i}.jpg {7 * same}\n{b}_{j}.jpg {7 * same}" for a, i, b, j, same in SAME + DIFFERENT)
    write(f"set/pairs_{kind}.txt", lines)
    return "set"


def cfp():
    for letter, pose, faces in (("F", "frontal", FACES), ("P", "profile", FACES[::-1])):
        save_photos("set/Data/Images/00{number}/" + pose + "/0{take}.jpg")
        paths = (f"../Data/Images/00{NAMES.index(name) + 1}/{pose}/0{take}.jpg" for name, take in faces)
        write(f"set/Protocol/Pair_list_{letter}.txt", (f"{n} {path}" for n, path in enumerate(paths, 1)))
        for position, (a, i, b, j, same) in enumerate(PAIRS):
            name = f"set/Protocol/Split/F{letter}/{position // 2 + 1:02}/{'same' if same else 'diff'}.txt"
            write(name, [f"{FACES.index((a, i)) + 1},{faces.index((b, j)) + 1}"])
    return "set"


def flat(label_first=False):
    save_photos("set/a/{name}{take}.jpg")
    form = "{4:d} a/{0}{1}.jpg a/{2}{3}.jpg" if label_first else "a/{0}{1}.jpg a/{2}{3}.jpg {5}"
    write("set/agedb_30_pair.txt", (form.format(*pair, 1 if pair[4] else -1) for pair in PAIRS))
    return "set/agedb_30_pair.txt"


def agedb():
    save_photos("set/03_Protocol_Images/{name}{take}.jpg")
    splits = np.empty((10, 1), object)
    for fold, pairs in enumerate(zip(SAME, DIFFERENT, strict=True)):
        records = np.empty((2, 2), [("name", object), ("age", object)])
        for column, (a, i, b, j, _) in enumerate(pairs):
            records[:, column] = [(f"{a}{i}", 30), (f"{b}{j}", 60)]
        splits[fold, 0] = {"pairs": records, "labels": np.array([[1, -1]])}
    savemat("set/04_FINAL_protocol_30_years.mat", {"splits": splits})
    return "set"


def pack(protocol=4, as_arrays=False):
    recognizer = Recognizer()
    crops = {face: encoded(Image.fromarray(recognizer.faces(photo(*face))[0].crop), "JPEG") for face in FACES}
    images = [crops[face] for a, i, b, j, _ in PAIRS for face in ((a, i), (b, j))]
    if as_arrays:
        images = [np.frombuffer(image, np.uint8).reshape(-1, 1) for image in images]
    Path("set.bin").write_bytes(pickle.dumps((images, [pair[4] for pair in PAIRS]), protocol))
    return "set.bin"


def ytf():
    for frame in (9, 10):
        save_photos("set/frame_images_DB/{name}/{take}/{take}." + f"{frame}.jpg", with_another)
    for name in NAMES:
        boxes = (f"{name}\\{take}\\{take}.{frame}.jpg,0,125,115,150,170,0.0,1" for take in (1, 2) for frame in (9, 10))
        write(f"set/frame_images_DB/{name}.labeled_faces.txt", boxes)
    lines = (f"{n // 2 + 1}, {n % 2 + 1}, {a}/{i}, {b}/{j}, {same:d}" for n, (a, i, b, j, same) in enumerate(PAIRS))
    write("set/splits.txt", ["split number, pair number in split, first name, second name, is same", *lines])
    return "set"


def template_list(path, faces, file_column, medium_column):
    head = f"TEMPLATE_ID,SUBJECT_ID,{file_column},{medium_column},FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT,AGE"
    rows = (
        f"{FACES.index(face) + 10},{NAMES.index(face[0])},img/{face[0]}{face[1]}.jpg,1,50.5,30,150,170,"
        for face in faces
    )
    write(path, [head, *rows])


def template_pairs(separator, labelled=False):
    for a, i, b, j, same in PAIRS:
        yield separator.join(map(str, [FACES.index((a, i)) + 10, FACES.index((b, j)) + 10, *[int(same)] * labelled]))


def ijb_a():
    save_photos("set/img/{name}{take}.JPEG", with_another)  # as in the real set, not the listed extension
    for split in (1, 2):
        verify, search = (f"set/IJB-A_{kind}_sets/split{split}" for kind in ("11", "1N"))
        template_list(f"{verify}/verify_metadata_{split}.csv", FACES, "FILE", "MEDIA_ID")
        write(f"{verify}/verify_comparisons_{split}.csv", template_pairs(","))
        template_list(f"{search}/search_gallery_{split}.csv", FACES[:4:2], "FILE", "MEDIA_ID")
        template_list(f"{search}/search_probe_{split}.csv", FACES[1::2], "FILE", "MEDIA_ID")
    return "set"


def search_lists(folder, prefix):
    first, second = {"ijbb": ("S1", "S2"), "ijbc": ("G1", "G2")}[prefix]
    roles = {f"gallery_{first}": FACES[:4:2], f"gallery_{second}": FACES[4:5], "probe_mixed": FACES[1::2]}
    for role, faces in roles.items():
        template_list(f"{folder}/{prefix}_1N_{role}.csv", faces, "FILENAME", "SIGHTING_ID")
    return f"{first}_{second}"


def ijb_official(prefix):
    save_photos("set/img/{name}{take}.jpg", with_another)
    galleries = search_lists("set/protocol", prefix)
    write(f"set/protocol/{prefix}_11_{galleries}_matches.csv", template_pairs(","))
    return "set"


def ijb_insightface(prefix):
    save_photos("set/loose_crop/{name}{take}.jpg", with_another)
    search_lists("set/meta", prefix)
    recognizer = Recognizer()
    points = (" ".join(map(str, np.ravel(recognizer.faces(photo(*face))[0].landmarks))) for face in FACES)
    files = [f"{name}{take}.jpg" for name, take in FACES]
    write(f"set/meta/{prefix}_name_5pts_score.txt", map("{} {} 0.9".format, files, points))
    write(f"set/meta/{prefix}_face_tid_mid.txt", (f"{file} {n + 10} {n}" for n, file in enumerate(files)))
    write(f"set/meta/{prefix}_template_pair_label.txt", template_pairs(" ", labelled=True))
    return "set"


def folder():
    save_photos("set/{name}/{take}.jpg")
    return "set"
