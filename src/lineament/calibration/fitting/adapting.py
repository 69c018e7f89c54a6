"""Move a calibration to a user's own photos, and keep what it knows of damage that those do not show."""

from dataclasses import replace

import numpy as np

from lineament.arrays import Floats
from lineament.calibration.cohorts import CohortThresholds
from lineament.calibration.fitting.samples import Samples
from lineament.calibration.fitting.tails import LEAST_EVENTS, RATES, TOO_FEW, run_trial
from lineament.calibration.looks import CueClassifier
from lineament.calibration.profiles import Profiler
from lineament.calibration.quality import UNUSABLE
from lineament.calibration.record import FORMAT_VERSION, Calibration, Cohorts, Looks, Mixture
from lineament.errors import LineamentError

SOURCE, WHO = "The user's own photos", "the people in your own photos"
_FAMILIAR = 0.98  # of the user's faces, afterwards


def adapt(prior: Calibration, faces: Samples) -> Calibration:
    """Refit `prior` to these faces: move the cohorts that they fall in, and their thresholds until the rate holds."""
    strangers = prior.strangers
    assert strangers
    looks = prior.looks and _with_their_look(prior.looks, faces)
    prior = prior.model_copy(update={"looks": looks})
    faces = faces[Profiler(prior).appearance(faces).base_quality >= UNUSABLE]
    if len(np.unique(faces.people)) < 2:
        raise LineamentError(TOO_FEW)

    profiles, appearance, mixture = Profiler(prior)(faces), Profiler(prior).appearance(faces), strangers.kinds
    shares = CohortThresholds(strangers).place(profiles.scored).shares
    moved = shares.sum(axis=0) / (shares.sum(axis=0) + 0.5)
    shift = (profiles.scored - shares @ mixture.means).mean(axis=0)
    # The mean of a few people is mostly those people, and not what they share with the next one.
    shift *= max(0, 1 - 1 / len(np.unique(faces.people)) / max(shift @ shift, 1e-9))
    mixture = Mixture(**dict(mixture) | {"means": mixture.means + np.outer(moved, shift)})
    strangers = strangers.model_copy(update={"kinds": mixture})

    for _ in range(6):
        cohorts = CohortThresholds(strangers)
        profiles = replace(profiles, terms=cohorts.terms(profiles.scored, appearance)[0])
        if len(z_scores := run_trial(cohorts, profiles, faces).z_scores) < 2 * LEAST_EVENTS:
            raise LineamentError(TOO_FEW)
        rate = float(np.clip(3 * LEAST_EVENTS / len(z_scores), RATES[4], RATES[1]))
        # Few pairs may show that it is too lenient, but say little of the tail that would be loosened.
        ratio = max(float(np.quantile(z_scores, 1 - rate)) / cohorts.spreads_for(rate), 1 if rate > RATES[3] else 0.9)
        lower = min(float(np.median(z_scores)) - cohorts.spreads_for(0.5), 0) * (rate <= RATES[3])
        strangers = strangers.model_copy(update={"shifts": strangers.shifts + lower * moved})
        factors, old = ratio**moved, strangers.kinds
        spread = {"axes": old.axes * factors[:, np.newaxis, np.newaxis], "floors": old.floors * factors}
        strangers = strangers.model_copy(update={"kinds": Mixture.model_validate(dict(old) | spread)})
    changes = {
        "farthest": max(strangers.farthest, _familiar(CohortThresholds(strangers).place(profiles.scored).distance)),
        "least_observed": (float(f"{LEAST_EVENTS / len(z_scores):.2g}"),) * len(moved),
    }
    facts = {"source": SOURCE, "who": WHO, "people": len(np.unique(faces.people)), "photos": len(faces)}
    return prior.model_copy(
        update=facts
        | {"lineament_calibration": FORMAT_VERSION, "strangers": Cohorts.model_validate(dict(strangers) | changes)}
    )


def _with_their_look(looks: Looks, faces: Samples) -> Looks:
    ood_score = CueClassifier(looks)(faces.cues, faces.embeddings)[1]
    return looks.model_copy(update={"farthest": max(looks.farthest, _familiar(ood_score))})


def _familiar(distances: Floats) -> float:
    return round(float(np.quantile(distances, _FAMILIAR)), 3)
