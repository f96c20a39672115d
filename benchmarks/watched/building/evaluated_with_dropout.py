# cause: wrong_mode
import torch
from torch import nn

torch.manual_seed(14)
x = torch.randn(400, 6)
y = x[:, :3].argmax(1)
model = nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Dropout(0.5), nn.Linear(32, 3))
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(100):
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(x[:320]), y[:320]).backward()
    optimizer.step()
print((model(x[320:]).argmax(1) == y[320:]).float().mean())
