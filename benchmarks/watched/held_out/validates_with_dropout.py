# cause: wrong_mode
import torch
from torch import nn

torch.manual_seed(15)
x = torch.randn(700, 6)
y = torch.sin(x[:, :1]) + x[:, 1:2] * 0.5
model = nn.Sequential(nn.Linear(6, 48), nn.SiLU(), nn.Dropout(0.5), nn.Linear(48, 1))
optimizer, criterion = torch.optim.Adam(model.parameters(), lr=0.005), nn.MSELoss()

for _ in range(12):
    for rows in torch.randperm(560).split(35):
        loss = criterion(model(x[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.inference_mode():
        validation_loss = criterion(model(x[560:]), y[560:])
print(validation_loss.item())
