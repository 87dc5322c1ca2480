"""Kernels that count itemsets in one site's rows."""
