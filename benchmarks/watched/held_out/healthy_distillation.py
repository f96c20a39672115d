# cause: none
import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(28)
teacher = nn.Sequential(nn.Linear(10, 24), nn.Tanh(), nn.Dropout(0.2), nn.Linear(24, 5)).eval()
student = nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 5))
optimizer = torch.optim.AdamW(student.parameters(), lr=0.01)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=240)

for _ in range(240):
    x = torch.randn(48, 10)
    with torch.no_grad():
        soft = F.softmax(teacher(x) * 8, dim=1)
    loss = F.cross_entropy(student(x), soft)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    schedule.step()
print(loss.item())
