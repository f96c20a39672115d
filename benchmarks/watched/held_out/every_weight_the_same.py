# cause: symmetry
import torch
from torch import nn

torch.manual_seed(24)
x = torch.randn(400, 2)
y = (x[:, 0] * x[:, 1] > 0).long()


def init_weights(module):
    if isinstance(module, nn.Linear):
        module.weight.data.fill_(0.05)
        module.bias.data.fill_(0.01)


model = nn.Sequential(nn.Linear(2, 12), nn.Tanh(), nn.Linear(12, 12), nn.Tanh(), nn.Linear(12, 2))
model.apply(init_weights)
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
for _ in range(250):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
print(loss.item())
