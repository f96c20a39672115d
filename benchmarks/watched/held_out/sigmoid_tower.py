# cause: vanishing
import torch
from torch import nn

torch.manual_seed(21)
x = torch.rand(500, 2) * 4 - 2
y = (x[:, 0] * x[:, 1] > 0).float()


class Deep(nn.Module):
    def __init__(self, depth=11, width=14):
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(width if at else 2, width) for at in range(depth))
        self.last = nn.Linear(width, 1)

    def forward(self, x):
        for layer in self.hidden:
            x = torch.sigmoid(layer(x))
        return self.last(x).view(-1)


model = Deep()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5)
for _ in range(250):
    optimizer.zero_grad()
    loss = nn.BCEWithLogitsLoss()(model(x), y)
    loss.backward()
    optimizer.step()
print(loss.item())
