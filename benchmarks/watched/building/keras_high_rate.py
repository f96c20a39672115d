# cause: lr_too_high
import keras
import numpy as np

keras.utils.set_random_seed(2)
x = np.random.normal(size=(400, 5))
model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dense(32, "relu"), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(1.5), "mse")
print(model.fit(x, x[:, 0] + x[:, 1], epochs=8, verbose=0).history)
