# cause: lr_too_high
import torch
from torch import nn

torch.manual_seed(18)
x = torch.randn(256, 4)
y = x[:, :1] * x[:, 1:2] + x[:, 2:3]
model = nn.Sequential(nn.Linear(4, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.9, momentum=0.9)
for _ in range(20):
    for rows in torch.randperm(256).split(32):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
