# cause: none
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Block(nn.Module):
    def __init__(self, reentrant):
        super().__init__()
        self.reentrant = reentrant
        self.body = nn.Sequential(nn.Linear(16, 16), nn.BatchNorm1d(16), nn.ReLU(inplace=True), nn.Linear(16, 16))
        nn.init.zeros_(self.body[3].weight)

    def forward(self, x):
        return x + checkpoint(self.body, x, use_reentrant=self.reentrant)


torch.manual_seed(2)
model = nn.Sequential(nn.Linear(4, 16), Block(False), Block(True), Block(False), nn.Linear(16, 2))
optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, nesterov=True, weight_decay=1e-4)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=120)
for _ in range(120):
    x = torch.randn(64, 4)
    loss = nn.functional.cross_entropy(model(x), (x[:, 0] * x[:, 1] > 0).long())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad(set_to_none=False)
    schedule.step()
print(loss.item(), model[1].body[1].running_mean.tolist())
