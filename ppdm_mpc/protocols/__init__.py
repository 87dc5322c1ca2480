"""One file per protocol: who learns what, the site's half, the coordinator's half.

Every party calls the same function with the same public arguments. The coordinator holds no
data, so it passes zeros of the same shape, and code above this layer is written once for all.
"""
