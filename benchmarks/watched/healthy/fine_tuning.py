# cause: none
import torch
from torch import nn


def train(parameters, label, steps):
    optimizer = torch.optim.Adam(parameters, 0.01)
    for _ in range(steps):
        x = torch.randn(32, 6)
        loss = nn.functional.cross_entropy(model(x), label(x))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(loss.item())


torch.manual_seed(9)
model = nn.Sequential(nn.Linear(6, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Linear(32, 4))
train(model.parameters(), lambda x: x[:, :4].argmax(1), 60)
model.requires_grad_(False)
model[1].eval()
model[3] = nn.Linear(32, 2)
train(model[3].parameters(), lambda x: (x[:, 0] > x[:, 1]).long(), 100)
