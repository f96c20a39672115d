# cause: not_updating
import torch
from torch import nn

torch.manual_seed(7)
x = torch.randn(200, 4)
y = (x[:, :1] > 0).float()
model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 1))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(60):
    optimizer.zero_grad()
    loss = nn.BCEWithLogitsLoss()(model(x), y)
    loss.backward()
print(loss.item())
