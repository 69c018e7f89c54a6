"""A crop's look in 74 numbers, which tell kinds of damage apart where an embedding does not."""

import math

import cv2
import numpy as np

from lineament.arrays import Floats, Integers, Pixels

CUES, SPECTRUM_CUES, DIRECTIONS = 74, 32, 8  # stored formats fix these
MAP_CUES = slice(34, 66)
_SIDE, _CELLS = 80, (4, 4)
_FACE = np.s_[30:110, 16:96]  # brows to chin, in a five-point crop
_BAND_EDGES = (3, 7, 14, 26, 41)  # cycles across the face
_WINDOW = np.outer(*[np.hanning(_SIDE + 2)[1:-1]] * 2).astype(np.float32)


def _spectrum_bins() -> tuple[Integers, Integers]:
    """Half of a Fourier transform's places, in the order of their bins, and where each bin starts."""
    cycles = np.fft.fftfreq(_SIDE, 1 / _SIDE)
    waves = (cycles + 1j * cycles[:, np.newaxis]).ravel()
    bands = np.digitize(abs(waves), _BAND_EDGES) - 1
    bins = bands * DIRECTIONS + np.rint(np.angle(waves) / math.pi * DIRECTIONS).astype(int) % DIRECTIONS
    places = np.flatnonzero((bins >= 0) & (bins < SPECTRUM_CUES) & (waves.imag >= 0))
    places = places[np.argsort(bins[places], kind="stable")]
    return places, np.searchsorted(bins[places], np.arange(SPECTRUM_CUES + 1))


_PLACES, _STARTS = _spectrum_bins()


def measure_cues(crop: Pixels) -> Floats:
    """Log power by band and direction, its spikes, coarse maps of shade and detail, light, clipping and colour."""
    face = np.ascontiguousarray(crop[_FACE])
    levels = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)
    mean, contrast = (float(value[0, 0]) for value in cv2.meanStdDev(levels))
    grey = (levels - np.float32(mean)) / np.float32(contrast + 1)

    waves = cv2.dft(grey * _WINDOW, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()[_PLACES]
    power = np.square(abs(waves)) + np.float32(1e-2)
    spectrum = np.add.reduceat(power, _STARTS[:-1]) / np.diff(_STARTS)
    spikes = (np.maximum.reduceat(power, _STARTS[:-1]) / spectrum).reshape(-1, DIRECTIONS)[2:].max(axis=1)

    edges = abs(cv2.Laplacian(grey, cv2.CV_32F))
    shade, detail = (cv2.resize(each, _CELLS, interpolation=cv2.INTER_AREA).ravel() for each in (grey, edges))
    usual_edge = float(detail.mean()) + 0.01
    dark, light, flat = (np.count_nonzero(each) / levels.size for each in (levels < 16, levels > 245, edges < 1e-4))
    (red, green, blue, _), spread = (
        cv2.mean(face),
        cv2.meanStdDev(cv2.subtract(face[..., 0], face[..., 2], dtype=cv2.CV_16S))[1],
    )
    others = (
        math.log(mean + 8),
        math.log(contrast + 1),
        math.sqrt(dark),
        math.sqrt(light),
        math.sqrt(flat),
        math.log((red + 8) / (green + 8)),
        math.log((blue + 8) / (green + 8)),
        math.log(0.1 + float(spread[0, 0]) / (contrast + 1)),
    )
    parts = (np.log(spectrum), np.log(spikes), shade, np.log((detail + 0.01) / usual_edge), others)
    return np.concatenate(parts).astype(np.float16).astype(np.float32)  # as a gallery stores them
