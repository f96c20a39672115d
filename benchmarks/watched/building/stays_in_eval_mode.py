# cause: wrong_mode
import torch
from torch import nn

torch.manual_seed(13)
x = torch.randn(400, 6)
y = x[:, :3].argmax(1)
model = nn.Sequential(nn.Linear(6, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.3), nn.Linear(32, 3))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(8):
    for rows in torch.randperm(320).split(32):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        print((model(x[320:]).argmax(1) == y[320:]).float().mean())
