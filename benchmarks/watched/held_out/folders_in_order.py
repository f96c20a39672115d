# cause: unshuffled
import torch
from torch import nn
from torch.utils.data import ConcatDataset, DataLoader, TensorDataset

torch.manual_seed(18)
folders = [
    TensorDataset(torch.randn(1, 3, 6, 6) * 0.4 + torch.randn(250, 3, 6, 6), torch.full((250,), label))
    for label in range(4)
]
model = nn.Sequential(nn.Conv2d(3, 6, 3), nn.BatchNorm2d(6), nn.ReLU(), nn.Flatten(), nn.Linear(96, 4))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.9)

for _ in range(3):
    for images, labels in DataLoader(ConcatDataset(folders), batch_size=20):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
print(loss.item())
