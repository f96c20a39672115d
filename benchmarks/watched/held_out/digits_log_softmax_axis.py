# cause: output_mismatch
import torch
import torch.nn.functional as F
from torch import nn, optim

torch.manual_seed(1)
stamps = torch.randn(5, 1, 8, 8)
labels = torch.randint(5, (480,))
images = stamps[labels] + torch.randn(480, 1, 8, 8)
loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(images, labels), 24, shuffle=True)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 4, 3)
        self.fc1 = nn.Linear(36, 5)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        return F.log_softmax(self.fc1(torch.flatten(x, 1)), dim=0)


model = Net()
optimizer = optim.Adadelta(model.parameters(), lr=1.0)
for _ in range(6):
    model.train()
    for data, target in loader:
        optimizer.zero_grad()
        loss = F.nll_loss(model(data), target)
        loss.backward()
        optimizer.step()
print(loss.item())
