# cause: overfitting
import torch
from torch import nn

torch.manual_seed(31)
x = torch.randn(340, 30)
y = (x[:, 0] + torch.randn(340) > 0).long()
model = nn.Sequential(nn.Linear(30, 128), nn.ReLU(), nn.Linear(128, 2))
optimizer, criterion = torch.optim.Adam(model.parameters(), 0.003), nn.CrossEntropyLoss()
for epoch in range(200):
    optimizer.zero_grad()
    criterion(model(x[:40]), y[:40]).backward()
    optimizer.step()
    if epoch % 20 == 0:
        with torch.no_grad():
            print(criterion(model(x[40:]), y[40:]).item())
