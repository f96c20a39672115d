# cause: over_regularized
import torch
from torch import nn

torch.manual_seed(29)
x = torch.randn(300, 6)
model = nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 3))
optimizer = torch.optim.Adam(model.parameters(), 0.01, weight_decay=0.9)
for _ in range(150):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), x[:, :3].argmax(1))
    loss.backward()
    optimizer.step()
print(loss.item())
