"""The mathematics of training: layers, initialisers, losses and optimisers. Nothing here reads a setting."""
