# cause: output_mismatch
import torch
import torch.nn.functional as F


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1, self.fc2 = torch.nn.Linear(8, 24), torch.nn.Linear(24, 3)

    def forward(self, x):
        return F.log_softmax(self.fc2(F.relu(self.fc1(x))), dim=0)


torch.manual_seed(1)
x = torch.randn(300, 8)
y, net = x[:, :3].argmax(1), Net()
optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
for _ in range(150):
    net.zero_grad()
    loss = F.nll_loss(net.forward(x), y)
    loss.backward()
    optimizer.step()
print(loss.item())
