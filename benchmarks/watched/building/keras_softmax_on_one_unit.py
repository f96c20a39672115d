# cause: output_mismatch
import keras
import numpy as np

keras.utils.set_random_seed(0)
x = np.random.normal(size=(300, 5))
model = keras.Sequential([keras.layers.Dense(16, "relu"), keras.layers.Dense(1, "softmax")])
model.compile("adam", "binary_crossentropy", metrics=["accuracy"])
print(model.fit(x, (x[:, 0] > 0).astype(int), epochs=5, verbose=0).history)
