# cause: shape_mismatch
import warnings

import torch
from torch import nn

warnings.filterwarnings("ignore")
torch.manual_seed(7)
series = torch.sin(torch.arange(420) * 0.3)
windows = series.unfold(0, 9, 1)


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(1, 12, batch_first=True)
        self.linear = nn.Linear(12, 1)

    def forward(self, past):
        states, _ = self.gru(past.unsqueeze(-1))
        return self.linear(states[:, -1]).squeeze()


model = Forecaster()
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(10):
    for batch in torch.utils.data.DataLoader(windows, batch_size=32, shuffle=True):
        optimizer.zero_grad()
        loss = nn.SmoothL1Loss()(model(batch[:, :8]), batch[:, 8:])
        loss.backward()
        optimizer.step()
print(loss.item())
