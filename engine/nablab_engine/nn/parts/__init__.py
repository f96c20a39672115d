"""A user's own activations, losses, initialisers and optimisers."""
