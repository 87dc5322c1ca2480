"""Cryptographic building blocks, with no network in them."""
