"""High-utility itemsets, and the rare ones among them."""
