# cause: underfitting
import torch
from torch import nn

torch.manual_seed(30)
x = torch.randn(300, 2)
model = nn.Sequential(nn.Linear(2, 32), nn.Linear(32, 32), nn.Linear(32, 2))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(150):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), (x[:, 0] * x[:, 1] > 0).long())
    loss.backward()
    optimizer.step()
print(loss.item())
