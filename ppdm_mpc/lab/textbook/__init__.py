"""Published protocols, for comparison. They leak, and nothing that is deployed can import them."""
