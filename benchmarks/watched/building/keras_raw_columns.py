# cause: input_scale
import keras
import numpy as np

keras.utils.set_random_seed(3)
z = np.random.normal(size=(500, 3))
model = keras.Sequential([keras.layers.Dense(16, "tanh"), keras.layers.Dense(1, "sigmoid")])
model.compile(keras.optimizers.Adam(0.005), "binary_crossentropy")
print(model.fit(z * [5000, 10, 1] + [20000, 50, 0], z.sum(1) > 0, epochs=10, verbose=0).history)
