# cause: bad_values
import keras
import numpy as np

keras.utils.set_random_seed(4)
x = np.random.normal(size=(300, 5))
y = x[:, 0].copy()
y[17] = np.nan
model = keras.Sequential([keras.layers.Dense(16, "relu"), keras.layers.Dense(1)])
model.compile("adam", "mse")
print(model.fit(x, y, epochs=3, verbose=0).history)
