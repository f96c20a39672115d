"""HTTP and socket routes. Each module has a `router`."""
