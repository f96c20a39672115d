# cause: exploding
import torch
from torch import nn

torch.manual_seed(27)
x = torch.randn(300, 32)
model = nn.Sequential(*(part for _ in range(6) for part in (nn.Linear(32, 32), nn.ReLU())), nn.Linear(32, 1))
for p in model.parameters():
    nn.init.normal_(p)
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for _ in range(150):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), x[:, :1])
    loss.backward()
    optimizer.step()
print(loss.item())
