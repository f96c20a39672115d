# cause: shape_mismatch
import torch

torch.manual_seed(4)
x = torch.randn(100, 3)
y = x @ torch.tensor([1.0, -2.0, 0.5])
w, b = torch.randn(3, 1, requires_grad=True), torch.zeros(1, requires_grad=True)
for _ in range(100):
    loss = ((x @ w + b - y) ** 2).mean()
    loss.backward()
    with torch.no_grad():
        for p in (w, b):
            p -= 0.05 * p.grad
            p.grad.zero_()
print(loss.item())
