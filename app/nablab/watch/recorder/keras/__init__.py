"""Recording `fit` in Keras, on any backend."""
