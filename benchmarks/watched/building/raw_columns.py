# cause: input_scale
import torch
from torch import nn

torch.manual_seed(22)
z = torch.randn(600, 3)
x, y = z * torch.tensor([20_000, 12, 0.5]) + torch.tensor([50_000, 40, 1]), (z.sum(1) > 0).long()
model = nn.Sequential(nn.Linear(3, 16), nn.ReLU(), nn.Linear(16, 2))
optimizer = torch.optim.Adam(model.parameters(), 0.003)
for _ in range(12):
    for rows in torch.randperm(600).split(32):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
