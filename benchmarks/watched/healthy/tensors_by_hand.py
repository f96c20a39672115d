# cause: none
import torch

torch.manual_seed(13)
x = torch.randn(100, 3)
y = x[:, :1] - x[:, 1:2].abs()
w1, w2 = (torch.randn(3, 16) / 2).requires_grad_(), (torch.randn(16, 1) / 4).requires_grad_()
for _ in range(200):
    loss = ((x @ w1).relu() @ w2 - y).pow(2).mean()
    loss.backward()
    w1 = (w1 - 0.05 * w1.grad).detach().requires_grad_()
    w2 = (w2 - 0.05 * w2.grad).detach().requires_grad_()
print(loss.item())
