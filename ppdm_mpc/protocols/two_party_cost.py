"""What scalar products between two sites cost, from public sizes alone.

Times are nanoseconds of one core, as whole numbers, so that every party makes the same plan.
"""

from typing import Literal

OT_DEPTHS = (1, 2, 3, 4, 5)
_STATISTICAL_BITS = 40
_AES_BLOCK = 4  # with the passes over it, at each site
_RELAYED_BYTE = 2  # sealing, TLS and copies
_MODULAR_PRODUCT = 3300  # at 3072 bits


def faster_protocol(
    link_speed: int, key_bits: int = 3072, rows: int = 100_000, columns: int = 200
) -> Literal["ot", "paillier"]:
    """The one that should first multiply every column of one site by every column of the other."""
    ot = min(ot_time(rows, depth, *_ot_square(columns, depth), link_speed) for depth in OT_DEPTHS)
    packs = -(-columns // slots(key_bits, rows))
    paillier = paillier_time(rows, packs, packs * columns, key_bits)
    paillier += _sending((rows + columns) * packs * key_bits // 4, link_speed)
    return "ot" if ot <= paillier else "paillier"


def ot_time(rows: int, depth: int, groups: int, strips: int, products: int, link_speed: int) -> int:
    """For groups of `depth` columns, which meet the other site's in strips of 16."""
    blocks = groups * (7 * depth + (3 << depth)) + (strips << depth) + products // 16
    sent = groups * (20 * depth - 16) + 16 * strips + products // 16
    return rows * (2 * _AES_BLOCK * blocks + _sending(sent, link_speed))


def paillier_time(rows: int, packs: int, sums: int, key_bits: int) -> int:
    """To encrypt every row of the packs, and to make, blind and decrypt that many sums of rows."""
    product = _MODULAR_PRODUCT * key_bits**2 // 3072**2
    encrypting = packs * rows * (key_bits // 8) * product
    return encrypting + sums * (rows + 8 * key_bits) * (product // 2)


def slot_bits(rows: int) -> int:
    """Room for a count, a pad that hides it, and their carry."""
    return rows.bit_length() + _STATISTICAL_BITS + 1


def slots(key_bits: int, rows: int) -> int:
    """How many counts fit in one plaintext."""
    return (key_bits - 1) // slot_bits(rows)


def _ot_square(columns: int, depth: int) -> tuple[int, int, int]:
    groups = -(-columns // depth)
    return groups, groups * -(-columns // 16), columns**2


def _sending(size: int, link_speed: int) -> int:
    return size * _RELAYED_BYTE + size * 8000 // link_speed
