# cause: output_mismatch
import os

import numpy as np

os.environ.setdefault("KERAS_BACKEND", "torch")
import keras

keras.utils.set_random_seed(4)
x = np.random.normal(size=(400, 7)).astype("float32")
y = (x[:, 0] + x[:, 2] > 0).astype("float32")

model = keras.Sequential()
model.add(keras.Input((7,)))
model.add(keras.layers.Dense(12, activation="relu"))
model.add(keras.layers.Dense(1, activation="softmax"))
model.compile(loss="binary_crossentropy", optimizer="adam", metrics=["accuracy"])
print(model.fit(x, y, epochs=8, batch_size=25, verbose=0).history["accuracy"][-1])
