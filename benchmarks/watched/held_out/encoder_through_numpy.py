# cause: not_updating
import torch
from torch import nn

torch.manual_seed(12)
data = torch.randn(500, 3) @ torch.randn(3, 20) / 2


class AutoEncoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(20, 12), nn.GELU(), nn.Linear(12, 3))
        self.decoder = nn.Sequential(nn.Linear(3, 12), nn.GELU(), nn.Linear(12, 20))

    def forward(self, x):
        self.codes = self.encoder(x).detach().numpy()
        return self.decoder(torch.tensor(self.codes))


model = AutoEncoder()
optimizer = torch.optim.Adam(model.parameters(), 3e-3)
for _ in range(25):
    for batch in data.split(50):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(batch), batch)
        loss.backward()
        optimizer.step()
print(loss.item())
