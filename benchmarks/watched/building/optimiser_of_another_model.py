# cause: not_updating
import torch
from torch import nn


def build():
    return nn.Sequential(nn.Linear(5, 10), nn.ReLU(), nn.Linear(10, 3))


torch.manual_seed(11)
x, model = torch.randn(120, 5), build()
optimizer = torch.optim.Adam(model.parameters(), 0.01)
model = build()
for _ in range(60):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), x[:, :3].argmax(1))
    loss.backward()
    optimizer.step()
print(loss.item())
