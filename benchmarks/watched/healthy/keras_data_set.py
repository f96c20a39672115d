# cause: none
import keras
import numpy as np


class Noisy(keras.utils.PyDataset):
    def __init__(self, x, y):
        super().__init__()
        self.x, self.y = x, y

    def __len__(self):
        return -(-len(self.x) // 32)

    def __getitem__(self, index):
        rows = slice(32 * index, 32 * (index + 1))
        return self.x[rows] + np.random.default_rng(index).normal(0, 0.05, self.x[rows].shape), self.y[rows]


keras.utils.set_random_seed(4)
x = np.random.normal(size=(600, 2))
y = (x[:, 0] * x[:, 1] > 0).astype(int)
model = keras.Sequential([keras.layers.Dense(32, "relu"), keras.layers.Dropout(0.1), keras.layers.Dense(2)])
model.compile(keras.optimizers.Adam(0.02), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
print(model.fit(Noisy(x[:500], y[:500]), validation_data=Noisy(x[500:], y[500:]), epochs=8, verbose=0).history)
