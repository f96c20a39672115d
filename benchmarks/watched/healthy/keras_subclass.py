# cause: none
import keras
import numpy as np


class Regressor(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.hidden, self.out = keras.layers.Dense(16, "tanh", kernel_regularizer="l2"), keras.layers.Dense(1)

    def call(self, x):
        return self.out(self.hidden(x))


keras.utils.set_random_seed(23)
x, model = np.random.normal(size=(384, 2)).astype("float32"), Regressor()
model.compile(keras.optimizers.SGD(0.05), keras.losses.Huber(), steps_per_execution=4)
print(model.fit(x, x[:, 0] - x[:, 1], epochs=10, verbose=0).history)
