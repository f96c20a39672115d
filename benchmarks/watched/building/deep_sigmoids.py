# cause: vanishing
import torch
from torch import nn

torch.manual_seed(25)
x = torch.randn(400, 4)
y = (x[:, 0] > x[:, 1]).long()
hidden = [part for _ in range(9) for part in (nn.Linear(16, 16), nn.Sigmoid())]
model = nn.Sequential(nn.Linear(4, 16), nn.Sigmoid(), *hidden, nn.Linear(16, 2))
optimizer = torch.optim.SGD(model.parameters(), 0.05)
for _ in range(150):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
print(loss.item())
