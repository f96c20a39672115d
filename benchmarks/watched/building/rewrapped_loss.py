# cause: not_updating
import torch
from torch import nn

torch.manual_seed(12)
x = torch.randn(120, 5)
model = nn.Sequential(nn.Linear(5, 10), nn.ReLU(), nn.Linear(10, 2))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(60):
    loss = nn.functional.mse_loss(model(x).argmax(1).float(), (x[:, 0] > 0).float())
    loss.requires_grad = True
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
