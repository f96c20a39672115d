# cause: none
import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2, self.fc = nn.Conv2d(1, 6, 3), nn.Conv2d(6, 8, 3), nn.Linear(32, 4)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv2(F.relu(self.conv1(x)))), 2)
        return F.log_softmax(self.fc(F.dropout(x.flatten(1), 0.1, self.training)), dim=1)


torch.manual_seed(1)
patterns, net = torch.randn(4, 1, 8, 8), Net()
optimizer = torch.optim.Adadelta(net.parameters())
for _ in range(100):
    y = torch.randint(4, (32,))
    optimizer.zero_grad()
    loss = F.nll_loss(net(patterns[y] + torch.randn(32, 1, 8, 8)), y)
    loss.backward()
    optimizer.step()
print(loss.item())
