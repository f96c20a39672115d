# cause: output_mismatch
import torch
from torch import nn

torch.manual_seed(2)
x = torch.rand(200, 1) * 6 - 3
model = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 1), nn.ReLU())
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(200):
    loss = nn.MSELoss()(model(x), x.sin())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
