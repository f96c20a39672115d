# cause: imbalance
import torch
from torch import nn

torch.manual_seed(32)
y = (torch.rand(2000, 1) < 0.04).float()
x = torch.randn(2000, 6) + 0.6 * y
model = nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 1))
optimizer = torch.optim.Adam(model.parameters(), 0.003)
for _ in range(6):
    for rows in torch.randperm(2000).split(64):
        optimizer.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
