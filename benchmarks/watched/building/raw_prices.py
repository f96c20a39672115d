# cause: target_scale
import torch
from torch import nn

torch.manual_seed(23)
x = torch.randn(400, 5)
y = 300_000 + 40_000 * x[:, :1] - 20_000 * x[:, 1:2]
model = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Linear(32, 1))
optimizer = torch.optim.Adam(model.parameters(), 0.003)
for _ in range(300):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), y)
    loss.backward()
    optimizer.step()
print(loss.item())
