# cause: none
import torch
from torch import nn

torch.manual_seed(5)
x = torch.sigmoid(torch.randn(400, 2) @ torch.randn(2, 20))
encoder = nn.Sequential(nn.Linear(20, 16), nn.ReLU(), nn.Linear(16, 2))
decoder = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 20), nn.Sigmoid())
optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 0.01)
for _ in range(200):
    batch = x[torch.randint(400, (32,))]
    loss = nn.BCELoss()(decoder(encoder(batch)), batch)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
