"""A digest of a data set's content and description, which changes when either does."""

import hashlib
from dataclasses import fields

import numpy as np
import polars as pl

from ppdm_mpc.codec import encode
from ppdm_mpc.data.cells import as_text
from ppdm_mpc.data.content import Baskets, Sheet
from ppdm_mpc.data.dataset import Dataset

_STRETCH = 1 << 20


def fingerprint(content: Sheet | Baskets, dataset: Dataset) -> str:
    """It is taken over cells, not bytes, so a file may move or be saved again."""
    # Only the options given count, or a version that adds one would change all data.
    given = {f.name: v for f in fields(dataset) if (v := getattr(dataset, f.name)) != f.default}
    digest = hashlib.sha256(encode(given))
    if isinstance(content, Sheet):
        cells = content.cells
        if content.places.forms[0].kind == "sql":  # a database may answer in any order
            cells = cells.sort(cells.columns)
        cells = cells.with_columns(as_text(c) for c in cells if c.dtype != pl.List)
        digest.update(encode(cells.columns))
        for rows in cells.iter_slices(_STRETCH // cells.width + 1):
            digest.update(rows.write_ndjson().encode())
        return digest.hexdigest()
    digest.update(content.offsets.tobytes())
    for coded in filter(None, (content.cells, content.utilities)):
        ranks = coded.values.rank("dense").fill_null(0).to_numpy().astype(np.uint32)
        digest.update(encode(coded.values.drop_nulls().unique().sort().to_list()))
        for start in range(0, len(coded.codes), _STRETCH):
            digest.update(ranks[coded.codes[start : start + _STRETCH]].tobytes())
    return digest.hexdigest()
