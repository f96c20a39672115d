# cause: output_mismatch
import os

import numpy as np

os.environ.setdefault("KERAS_BACKEND", "jax")
import keras

keras.utils.set_random_seed(8)
y = np.random.randint(6, size=600)
x = (np.random.normal(size=(6, 10))[y] + np.random.normal(size=(600, 10)) * 0.5).astype("float32")

inputs = keras.Input((10,))
outputs = keras.layers.Dense(6)(keras.layers.Dense(32, activation="relu")(inputs))
model = keras.Model(inputs, outputs)
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
print(model.fit(x, y, epochs=10, validation_split=0.2, verbose=0).history["val_accuracy"][-1])
