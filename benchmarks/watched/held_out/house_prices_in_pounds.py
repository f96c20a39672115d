# cause: target_scale
import torch
from torch import nn

torch.manual_seed(23)
houses = torch.randn(500, 8)
price = 320_000 + 70_000 * houses[:, :1] + 25_000 * houses[:, 1:2]

model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 1))
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
for _ in range(25):
    for rows in torch.randperm(500).split(50):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(houses[rows]), price[rows])
        loss.backward()
        optimizer.step()
print(loss.sqrt().item())
