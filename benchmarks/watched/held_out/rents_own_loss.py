# cause: shape_mismatch
import torch

torch.manual_seed(6)
flats = torch.randn(320, 4)
rent = flats @ torch.tensor([1.0, -0.5, 0.3, 0.8])
net = torch.nn.Sequential(torch.nn.Linear(4, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
sgd = torch.optim.SGD(net.parameters(), 0.05)


def rmse(predicted, actual):
    return ((predicted - actual) ** 2).mean().sqrt()


for step in range(240):
    at = step % 10 * 32
    error = rmse(net(flats[at : at + 32]), rent[at : at + 32])
    sgd.zero_grad()
    error.backward()
    sgd.step()
print("RMSE", error.item())
