# cause: lr_too_high
import torch
from torch import nn

torch.manual_seed(19)
x = torch.randn(512, 10)
y = (x @ torch.randn(10, 5)).argmax(1)
model = nn.Sequential(nn.Linear(10, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 5))
optimizer = torch.optim.Adam(model.parameters(), 1.0)
for _ in range(12):
    for rows in torch.randperm(512).split(32):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
