# cause: output_mismatch
import keras
import numpy as np

keras.utils.set_random_seed(1)
x = np.random.normal(size=(300, 5))
model = keras.Sequential([keras.Input((5,)), keras.layers.Dense(16, "relu"), keras.layers.Dense(3)])
model.compile("adam", "sparse_categorical_crossentropy")
print(model.fit(x, x[:, :3].argmax(1), epochs=5, verbose=0).history)
