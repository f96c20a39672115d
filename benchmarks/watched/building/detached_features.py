# cause: not_updating
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn, self.head = nn.GRU(1, 12, batch_first=True), nn.Linear(12, 1)

    def forward(self, x):
        return self.head(self.rnn(x)[0][:, -1].detach())


torch.manual_seed(10)
net = Net()
optimizer = torch.optim.Adam(net.parameters(), 0.01)
for _ in range(80):
    x = torch.randn(32, 5, 1)
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(net(x), x[:, 0])
    loss.backward()
    optimizer.step()
print(loss.item())
