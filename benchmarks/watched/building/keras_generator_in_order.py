# cause: unshuffled
import keras
import numpy as np

keras.utils.set_random_seed(9)
centres = np.random.normal(size=(4, 8))


def folders():
    while True:
        for label, centre in enumerate(centres):
            for _ in range(10):
                yield centre + np.random.default_rng(label).normal(size=(24, 8)), np.eye(4)[[label] * 24]


model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(16, "relu"), keras.layers.Dense(4, "softmax")])
model.compile(keras.optimizers.SGD(0.3), "categorical_crossentropy")
print(model.fit(folders(), steps_per_epoch=40, epochs=2, shuffle=False, verbose=0).history)
