"""Detect, align and embed with one model, before any calibration has a say."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Self, get_args

import numpy as np

from lineament.arrays import Floats
from lineament.config import Device
from lineament.errors import LineamentError
from lineament.faces.align import ALIGNMENTS, Alignment, mirrored
from lineament.faces.blend import BlendedEncoder, load_both
from lineament.faces.choose import FaceChoice, choose
from lineament.faces.cues import measure_cues
from lineament.faces.detect import USUAL_SIDES, FaceFinder
from lineament.faces.detection import Detection
from lineament.faces.measure import measure_pixels, measure_turn
from lineament.faces.turned import IN_PROFILE, levelled
from lineament.faces.yunet import YuNet
from lineament.jobs.parallel import usable_cores
from lineament.media.photos import Photo
from lineament.models.cards import EncoderCard, LowresCard
from lineament.models.cuda import CudaEncoder
from lineament.models.encoder import CardEncoder, Encoder
from lineament.models.files import obtain
from lineament.models.graph import Tail
from lineament.models.runtime import Precision, image_network
from lineament.pipeline.crops import Crop
from lineament.results import Measures

Observation = tuple[Floats, Floats, Floats]  # unit embeddings, measures and cues, a row a crop


@dataclass(frozen=True)
class Pipeline:
    finder: FaceFinder
    alignment: Alignment
    encoder: Encoder
    workers: int  # how many photos to work on at once
    encoder_alignment: Alignment  # `alignment`, unless the crops are cut for another model

    @classmethod
    def load(cls, card: EncoderCard, *, threads: int | None, precision: Precision, device: Device = "cpu") -> Self:
        if threads is not None and threads < 1:
            raise LineamentError(f"threads must be at least 1, not {threads}")
        if precision not in get_args(Precision):
            raise LineamentError(f"{precision}: unknown precision; choose from {', '.join(get_args(Precision))}")
        if device not in get_args(Device):
            raise LineamentError(f"{device}: unknown device; choose from {', '.join(get_args(Device))}")
        alignment = ALIGNMENTS[card.alignment]
        cores = usable_cores(threads)
        detector_path, *paths = obtain([card.detector_card.file, *card.files])

        def load_network(card: EncoderCard, paths: Sequence[Path], *, tail: Tail | None = None) -> Encoder:
            if device == "cuda":
                return CudaEncoder(card, paths, tail)
            return CardEncoder(card, paths, side=alignment.side, threads=cores, precision=precision, tail=tail)

        def load_encoder() -> Encoder:
            if isinstance(card, LowresCard):
                return BlendedEncoder(*load_both(card, paths, load_network))
            return load_network(card, paths)

        with ThreadPoolExecutor(min(cores, 2)) as pool:
            encoder = pool.submit(load_encoder)
            detector = pool.submit(
                YuNet,
                card.detector_card,
                lambda side: image_network(
                    card.detector_card, detector_path, side=side, threads=cores, precision=precision
                ),
                USUAL_SIDES,
            )
        # With no limit asked for, spare workers keep the cores busy while others wait for the interpreter or the disk.
        workers = cores if threads else cores + 2
        return cls(FaceFinder(detector.result()), alignment, encoder.result(), workers, alignment)

    def crops(self, photo: Photo, face: FaceChoice, *, aligned: bool) -> list[Crop]:
        confident = self.finder.detector.card.confidences.confident
        if aligned:
            crop = Crop.whole(photo, self.alignment)
            return [crop for _ in choose([crop.detection], face, photo, confident)]
        chosen = choose(self.finder(photo), face, photo, confident)
        return [self.crop(photo, detection) for detection in chosen]

    def crop(self, photo: Photo, detection: Detection) -> Crop:
        def norm_at(landmarks: Floats) -> float:
            return float(np.linalg.norm(self.encoder([self.encoder_alignment.cut(photo, landmarks)])[0]))

        return Crop.of(photo, levelled(detection, photo, self.finder.detector, norm_at), self.alignment)

    def embed(self, crops: Sequence[Crop]) -> list[tuple[Floats, Measures]]:
        """Each crop's unit embedding, and what was measured on the way. A profile's mirror image counts too."""
        profiles = [row for row, crop in enumerate(crops) if measure_turn(crop.detection.landmarks) >= IN_PROFILE]
        views = self.encoder([*(crop.pixels for crop in crops), *(mirrored(crops[row].pixels) for row in profiles)])
        embeddings = list(views[: len(crops)])
        for row, twin in zip(profiles, views[len(crops) :], strict=True):
            embeddings[row] = (embeddings[row] + twin) / 2
        return list(map(self.measure, crops, embeddings))

    def observe(self, crops: Sequence[Crop], embeddings: Sequence[Floats] | None = None) -> Observation:
        """Embed crops, unless their `embeddings` are given, and take their measures and cues."""
        measured = self.embed(crops) if embeddings is None else list(map(self.measure, crops, embeddings))
        cues = [measure_cues(self.alignment.as_five_point(crop.pixels)) for crop in crops]
        return np.array([unit for unit, _ in measured]), np.array([each for _, each in measured]), np.array(cues)

    def measure(self, crop: Crop, embedding: Floats) -> tuple[Floats, Measures]:
        norm = float(np.linalg.norm(embedding))
        of_pixels = measure_pixels(self.alignment.as_five_point(crop.pixels))
        measures = Measures(crop.size, *of_pixels, measure_turn(crop.detection.landmarks), norm)
        return (embedding / max(norm, 1e-12)).astype(np.float32), measures
