# cause: wrong_mode
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.a, self.b = nn.Linear(6, 32), nn.Linear(32, 3)

    def forward(self, x):
        return self.b(F.dropout(F.relu(self.a(x)), 0.5))


torch.manual_seed(15)
x, net = torch.randn(400, 6), Net()
optimizer = torch.optim.Adam(net.parameters(), 0.01)
for _ in range(100):
    optimizer.zero_grad()
    F.cross_entropy(net(x), x[:, :3].argmax(1)).backward()
    optimizer.step()
net.eval()
with torch.no_grad():
    print(net(x).sum())
