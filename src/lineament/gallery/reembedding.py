"""Copy a gallery into another model's embedding space, from its stored crops. The original is only read."""

import os
from contextlib import closing
from pathlib import Path

import numpy as np

from lineament.errors import GalleryError, PhotoError
from lineament.faces.align import ALIGNMENTS, transform
from lineament.faces.detection import Detection
from lineament.jobs.job import Job
from lineament.jobs.parallel import map_photos
from lineament.media.output_files import drafted
from lineament.media.photos import Photo
from lineament.models.cards import EncoderCard
from lineament.pipeline.crops import Crop
from lineament.pipeline.embedding import Observation
from lineament.recognizer import Recognizer
from lineament.storage.backends.addresses import is_address
from lineament.storage.copying import copy_gallery
from lineament.storage.database import Connection, Database, write_model
from lineament.storage.queries.faces import StoredCrop, count_alignments, face_ids, replace_embedding, stored_crop
from lineament.storage.records import png_of


def reembed(source: Database, recognizer: Recognizer, target: Path, job: Job) -> int:
    """Copy a gallery for another model, with all its ids, and give the number of faces. `target` appears whole."""
    card, pipeline = recognizer.engine.card, recognizer.engine.pipeline
    if os.path.lexists(target):
        raise GalleryError(
            f"{target}: already exists, and was left alone", code="already_exists", advice="give a new `output`"
        )
    if is_address(str(target).replace(":/", "://", 1)):
        raise GalleryError("reembed writes a file; `copy` then moves that to a database")
    with source.reading() as connection:
        _check_crops(connection, source.name, card)

    def embed(stored: StoredCrop) -> tuple[Observation, bytes | None]:
        assert stored.png
        assert stored.alignment
        photo, landmarks = Photo(stored.png), stored.landmarks
        if stored.alignment == card.alignment:
            pixels, png = photo.resized(photo.width, photo.height), None
        else:
            pixels = pipeline.alignment.cut(photo, transform(landmarks, ALIGNMENTS[stored.alignment].fit(landmarks)))
            png = png_of(pixels)
        return pipeline.observe([Crop(pixels, stored.size, Detection(np.zeros(4), landmarks, 1))]), png

    with drafted(target) as draft:
        if source.is_remote:
            copy_gallery(source, os.fspath(draft), job, lambda: card.dimensions)
        else:
            source.copy_to(draft)
        with closing(Database(draft, create_for=None)) as copy:
            copy.name = os.fspath(target)  # for its messages
            with copy.writing() as connection:
                _check_crops(connection, source.name, card)  # someone may have enrolled meanwhile
                write_model(connection, card)
                ids = face_ids(connection)
                crops = filter(None, (stored_crop(connection, face_id) for face_id in ids))
                for stored, result in job.progress(map_photos(embed, crops, pipeline.workers), len(ids), "Embedding"):
                    if isinstance(result, PhotoError):
                        raise GalleryError(
                            f"{source.name}: damaged gallery: the crop of face {stored.face_id} cannot be read"
                        )
                    replace_embedding(connection, stored.face_id, card, *result)
    return len(ids)


def _check_crops(connection: Connection, gallery: str, card: EncoderCard) -> None:
    counts = count_alignments(connection)
    if None in counts:
        raise GalleryError(
            f"{gallery}: no crop was kept of {counts[None]:,} of its {sum(counts.values()):,} faces",
            code="no_crops",
            advice=f"enrol the photos again with the model {card.name}",
            model=card.name,
        )
    if card.alignment == "afrn-140" and counts.keys() - {card.alignment}:
        raise GalleryError(
            f"{gallery}: its crops lack the margin that {card.name} needs; enrol the photos again with it"
        )
