# cause: not_updating
import torch
from torch import nn

torch.manual_seed(11)
x = torch.randn(600, 12)
y = x[:, :4].argmax(1)


class Backbone(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Linear(12, 48), nn.ReLU())
        self.fc = nn.Linear(48, 100)

    def forward(self, x):
        return self.fc(self.features(x))


model = Backbone()
model.features.requires_grad_(False)
optimizer = torch.optim.Adam(model.fc.parameters(), lr=0.01)
model.fc = nn.Linear(48, 4)
for _ in range(200):
    rows = torch.randint(600, (40,))
    model.zero_grad()
    loss = nn.functional.cross_entropy(model(x[rows]), y[rows])
    loss.backward()
    optimizer.step()
print(loss.item())
