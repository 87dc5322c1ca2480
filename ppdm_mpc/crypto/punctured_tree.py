"""From k correlated transfers, 2^k seeds of which the chooser learns all but the one it chose.

The sender holds keys q, and the chooser q ^ (choice AND delta). Both grow a tree in which a node's
children are H(node) and node ^ H(node). The trees agree, except that the chooser's is off by delta
along the path of its choices. Cost: k - 1 blocks from the sender. This is the correlated tree of
Guo et al., "Half-tree" (2023).

Keys have the axes (batch, k, tree, 2), and leaves (batch, 2^k, tree, 2). Choice t is bit t of a
leaf's number. The hash's domains 1 to k - 1 are used here.
"""

import numpy as np

from ppdm_mpc.arrays import Array, Words
from ppdm_mpc.crypto.block_hash import BlockHash


def grow(digest: BlockHash, keys: Words, delta: Words) -> tuple[Words, Words]:
    """The sender's leaves, and the corrections that the chooser needs."""
    shifted = keys ^ np.tile(delta, (keys.shape[2], 1))
    nodes = np.stack([shifted[:, 0], keys[:, 0]], axis=1)
    for level in range(1, keys.shape[1]):
        left = digest(nodes, level)
        shifted[:, level] ^= np.bitwise_xor.reduce(left, axis=1)
        nodes = _children(nodes, left)
    return nodes, shifted[:, 1:]


def regrow(digest: BlockHash, keys: Words, choices: Array, corrections: Words) -> Words:
    """The chooser's leaves. `choices` holds a 0 or a 1 for each key."""
    batches, depth, trees, _ = keys.shape
    nodes = np.stack([keys[:, 0], keys[:, 0]], axis=1)
    path = np.zeros((batches, trees), np.intp)
    for level in range(1, depth):
        path += choices[:, level - 1].astype(np.intp) * (trees << level - 1)
        left = digest(nodes, level)
        error = np.bitwise_xor.reduce(left, axis=1) ^ corrections[:, level - 1] ^ keys[:, level]
        at = 2 * (path + np.arange(trees) + np.arange(batches)[:, None] * (trees << level))
        for word in (0, 1):
            left.ravel()[at + word] ^= error[..., word]
        nodes = _children(nodes, left)
    return nodes


def _children(nodes: Words, left: Words) -> Words:
    batches, width, trees, _ = nodes.shape
    children = np.empty((batches, 2 * width, trees, 2), np.uint64)
    children[:, :width] = left
    np.bitwise_xor(nodes, left, out=children[:, width:])
    return children
