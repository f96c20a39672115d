# cause: stale_gradients
import torch
from torch import nn


class Trainer:
    def __init__(self, model, x, y):
        self.model, self.x, self.y = model, x, y
        self.optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

    def fit(self, epochs):
        for _ in range(epochs):
            self.optimizer.zero_grad()
            for rows in torch.randperm(len(self.x)).split(16):
                loss = nn.functional.cross_entropy(self.model(self.x[rows]), self.y[rows])
                loss.backward()
                self.optimizer.step()
        return loss.item()


torch.manual_seed(9)
x = torch.randn(960, 8)
y = (x[:, 0] > 0).long() + (x[:, 1] * x[:, 2] > 0).long()
print(Trainer(nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 3)), x, y).fit(4))
