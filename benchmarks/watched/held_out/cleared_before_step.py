# cause: not_updating
import torch
import torch.nn.functional as F

torch.manual_seed(13)
points = torch.randn(300, 2)
inside = (points.norm(dim=1) < 1.2).long()
model = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.LeakyReLU(), torch.nn.Linear(16, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

for epoch in range(150):
    loss = F.cross_entropy(model(points), inside)
    loss.backward()
    optimizer.zero_grad()
    optimizer.step()
    if epoch % 50 == 0:
        print(epoch, loss.item())
