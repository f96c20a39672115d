# cause: dead_units
import torch
from torch import nn

torch.manual_seed(28)
x = torch.randn(300, 4)
model = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 2))
nn.init.constant_(model[0].bias, -5)
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(100):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), (x[:, 0] > 0).long())
    loss.backward()
    optimizer.step()
print(loss.item())
