# cause: none
import torch
from torch import nn

torch.manual_seed(18)
model = torch.compile(
    nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 3)), backend="aot_eager", fullgraph=True
)
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(100):
    x = torch.randn(32, 6)
    loss = nn.functional.cross_entropy(model(x), x[:, :3].argmax(1))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
