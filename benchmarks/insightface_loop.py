"""The peer: InsightFace's own detector, alignment and encoder, on every face of a folder's photos, a photo a core.

usage: python benchmarks/insightface_loop.py MODELS FOLDER OUT.npy
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime
from insightface.model_zoo.arcface_onnx import ArcFaceONNX
from insightface.model_zoo.scrfd import SCRFD
from insightface.utils.face_align import norm_crop


def small_models(folder: Path) -> tuple[SCRFD, ArcFaceONNX]:
    """Each call uses one core. With ONNX Runtime's defaults they take nearly twice as long."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    paths = (str(folder / name) for name in ("scrfd_500m_bnkps.onnx", "buffalo_s_recognition.onnx"))
    detector, encoder = (
        kind(path, onnxruntime.InferenceSession(path, options))
        for kind, path in zip((SCRFD, ArcFaceONNX), paths, strict=True)
    )
    detector.prepare(0, det_thresh=0.5, input_size=[(128, 128), (640, 640)])
    return detector, encoder


def main(models: str, folder: str, output: str) -> None:
    detector, encoder = small_models(Path(models))

    def embed(path: Path) -> list[np.ndarray]:
        _, faces = detector.detect(image := cv2.imread(str(path)))
        return [encoder.get_feat(norm_crop(image, landmarks))[0] for landmarks in faces]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        np.save(output, [face for faces in pool.map(embed, sorted(Path(folder).iterdir())) for face in faces])


if __name__ == "__main__":
    main(*sys.argv[1:])
