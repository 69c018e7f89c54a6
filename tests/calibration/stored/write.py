"""Write 2.json, a small calibration of version 2, and what it gives. Run it in a checkout of 9a4baac."""

import json
import sys
from pathlib import Path

import numpy as np
from scenes import COLLINS, HOPPER, head, retaken

from lineament import Recognizer

folder, calibration = Path(sys.argv[1]), Recognizer()._judge.calibration  # noqa: SLF001
old, kept = calibration.strangers, [0, 5, 40]
kinds = type(old.kinds)(**{name: values[kept] for name, values in old.kinds})
changes = {"kinds": kinds, "sorting": old.sorting[kept], "shifts": old.shifts[[*kept, -4, -3, -2, -1]], "farthest": 9}
strangers = old.model_copy(update=changes | {"least_observed": tuple(np.take(old.least_observed, kept).tolist())})
small = calibration.model_copy(update={"strangers": strangers, "looks": None, "average_regions": None})
(folder / "2.json").write_bytes(small.to_bytes())
photos = [HOPPER, retaken(HOPPER), COLLINS, head(COLLINS, 40)]
table = Recognizer(precision="float32", calibration=folder / "2.json").compare(photos, photos)
gave = {name: getattr(table, name).astype(float).round(4).tolist() for name in ("threshold", "likelihood_ratio")}
(folder / "2-gave.json").write_text(json.dumps(gave) + "\n")
