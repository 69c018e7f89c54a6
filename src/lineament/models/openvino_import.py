"""OpenVINO, imported without its telemetry, and ready for several threads."""

import sys

import numpy as np

# Importing OpenVINO imports its model converter, which reports usage over the network. A None entry makes that one
# import fail, and OpenVINO allows for it. The entry is taken out again, so the converter can still be imported by name.
_CONVERTER = "openvino.tools.ovc"
_blocked = _CONVERTER not in sys.modules
if _blocked:
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
try:
    import openvino as ov
    from openvino import opset13 as ops
    from openvino import passes
finally:
    if _blocked:
        del sys.modules[_CONVERTER]

# The binding fills its tables of NumPy's types on first use, and deadlocks if two threads get there together.
ov.Tensor(ops.constant(np.zeros(1, ov.Type.f32.to_dtype())).get_data())

__all__ = ["ops", "ov", "passes"]
