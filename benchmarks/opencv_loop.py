"""The peer: OpenCV's documented loop of detect, align and embed, on the same weights.

usage: python benchmarks/opencv_loop.py DETECTOR.onnx ENCODER.onnx FOLDER OUT.npy
"""

import sys
from pathlib import Path

import cv2
import numpy as np


def main(detector_path: str, encoder_path: str, folder: str, output: str) -> None:
    detector = cv2.FaceDetectorYN.create(detector_path, "", (320, 320))
    encoder = cv2.FaceRecognizerSF.create(encoder_path, "")
    embeddings = []
    for path in sorted(Path(folder).iterdir()):
        image = cv2.imread(str(path))
        detector.setInputSize(image.shape[1::-1])
        _, faces = detector.detect(image)
        for face in [] if faces is None else faces:
            embeddings.append(encoder.feature(encoder.alignCrop(image, face))[0].copy())
    np.save(output, embeddings)


if __name__ == "__main__":
    main(*sys.argv[1:])
