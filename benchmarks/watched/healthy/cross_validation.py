# cause: none
import torch
from torch import nn

torch.manual_seed(16)
y = torch.arange(3).repeat_interleave(50)
x = torch.randn(150, 4) + 3 * torch.eye(4)[y]
for fold in range(3):
    kept = torch.arange(150) % 3 != fold
    model = nn.Sequential(nn.Linear(4, 10), nn.Sigmoid(), nn.Linear(10, 3))
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    for _ in range(80):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[kept]), y[kept]).backward()
        optimizer.step()
    print(nn.functional.cross_entropy(model(x[~kept]), y[~kept]).item())
