# cause: none
import torch
from torch import nn

torch.manual_seed(29)
x = torch.rand(600, 1) * 4 - 2
y = torch.sin(2 * x) + 0.05 * (x + 2.5) * torch.randn(600, 1)
model = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

for _ in range(400):
    mean, spread = model(x).chunk(2, dim=1)
    loss = -torch.distributions.Normal(mean, nn.functional.softplus(spread)).log_prob(y).mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
