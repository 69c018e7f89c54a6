"""Faces in profile."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lineament import Recognizer
from lineament.faces.turned import IN_PROFILE
from lineament.media.photos import Photo
from lineament.pipeline.crops import Crop


def test_a_tilted_profile_is_more_like_its_person_for_being_levelled(recognizer, shared):
    pipeline, gains = recognizer.engine.pipeline, []
    for path in sorted(shared.glob("photos/poses/*/profile_*.jpg")):
        frontal = recognizer.faces(path.with_name("frontal_1.jpg"), face="central")[0].embedding
        for degrees in (-20, 20):
            photo = Photo(Image.open(path).rotate(degrees, Image.Resampling.BICUBIC, expand=True))
            for face in pipeline.finder(photo)[:1]:
                crops = [Crop.of(photo, face, pipeline.alignment), pipeline.crop(photo, face)]
                gains.append(np.diff([embedding @ frontal for embedding, _ in pipeline.embed(crops)]))
    assert (len(gains) >= 28, np.mean(gains) > 0.01) == (True, True)


def test_a_profiles_two_views_are_both_in_its_explanation(shared):
    recognizer = Recognizer(precision="float32")
    faces = [recognizer.faces(path, face="central")[0] for path in sorted(shared.glob("photos/poses/001/*.jpg"))]
    frontal, profile = faces[0], faces[-1]
    assert frontal.measures.turn < IN_PROFILE <= profile.measures.turn
    assert profile.embedding @ recognizer.faces(profile.crop, aligned=True)[0].embedding < 0.99
    result = recognizer.verify(frontal, profile, explain=True)
    assert np.sum(result.explanation.regions_b) + result.explanation.offset == pytest.approx(result.score, abs=1e-4)
    mirrored = recognizer.verify(
        frontal, replace(profile, crop=np.ascontiguousarray(profile.crop[:, ::-1])), explain=True
    )
    assert np.fliplr(mirrored.explanation.regions_b) == pytest.approx(np.array(result.explanation.regions_b), abs=0.01)
