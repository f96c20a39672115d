# cause: none
import keras
import numpy as np
from keras import layers

keras.utils.set_random_seed(22)
x = np.random.normal(size=(500, 6))
hidden = [layers.Dense(32), layers.BatchNormalization(momentum=0.9), layers.ReLU(), layers.Dropout(0.2)]
model = keras.Sequential([keras.Input((6,)), *hidden, layers.Dense(3, "softmax")])
model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
slowing = keras.callbacks.LearningRateScheduler(lambda epoch, rate: 0.9 * rate)
print(model.fit(x, x[:, :3].argmax(1), epochs=8, validation_split=0.2, callbacks=[slowing], verbose=0).history)
