# cause: not_updating
import torch
from torch import nn

torch.manual_seed(8)
x = torch.randn(200, 4)
model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), 0.05)
for _ in range(100):
    loss = nn.L1Loss()(model(x), x[:, :1])
    loss.backward()
    optimizer.zero_grad()
    optimizer.step()
print(loss.item())
