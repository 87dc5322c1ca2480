"""Names for the kinds of array that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int32]
Counts = NDArray[np.int64]
Words = NDArray[np.uint64]
Planes = NDArray[np.uint8]  # bits, packed eight to a byte along the last axis
Shares = NDArray[Any]  # integers that add up, over all parties, to a value in a ring
