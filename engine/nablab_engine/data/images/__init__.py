"""Image sets: reading them, and preparing their pixels for a network."""
