# cause: bad_values
import numpy as np
import torch
from torch import nn

table = np.random.default_rng(16).normal(size=(500, 5)).astype("float32")
y = torch.tensor(table[:, :1] + table[:, 1:2])
table[377, 3] = np.nan
torch.manual_seed(16)
model = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Linear(16, 1))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(3):
    for x, target in zip(torch.tensor(table).split(10), y.split(10), strict=True):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(x), target)
        loss.backward()
        optimizer.step()
print(loss.item())
