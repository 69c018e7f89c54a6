"""The size of a benchmark. With TINY=1 in the environment it only shows that it runs, and its figures mean nothing."""

import os
from typing import TypeVar

Size = TypeVar("Size")


def sized(full: Size, tiny: Size) -> Size:
    return tiny if os.environ.get("TINY") == "1" else full
