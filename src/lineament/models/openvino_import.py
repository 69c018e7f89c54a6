"""OpenVINO, imported without its telemetry."""

import sys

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

__all__ = ["ops", "ov", "passes"]
