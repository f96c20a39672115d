"""Layers, activations, initialisers, losses and optimisers: the mathematics of training."""
