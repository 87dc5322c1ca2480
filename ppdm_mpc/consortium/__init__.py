"""Who the members are, what they sign, and which jobs are safe among them."""
