# cause: lr_too_low
import torch
from torch import nn

torch.manual_seed(20)
x = torch.randn(512, 10)
y = (x[:, :1] + x[:, 1:2] > 0).float()
model = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), 1e-5)
for _ in range(15):
    for rows in torch.randperm(512).split(32):
        optimizer.zero_grad()
        loss = nn.functional.binary_cross_entropy(torch.sigmoid(model(x[rows])), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
