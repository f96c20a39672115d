# cause: bad_values
import torch
from torch.utils.data import DataLoader, Dataset

torch.manual_seed(17)


class Sales(Dataset):
    def __init__(self):
        self.x = torch.randn(2400, 5)
        self.log_price = (self.x[:, :1] * 0.5).exp().log()
        self.log_price[1777] = torch.tensor(0.0).log()

    def __len__(self):
        return len(self.x)

    def __getitem__(self, index):
        return {"features": self.x[index], "target": self.log_price[index]}


model = torch.nn.Sequential(torch.nn.Linear(5, 16), torch.nn.ReLU(), torch.nn.Linear(16, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
for batch in DataLoader(Sales(), batch_size=16):
    loss = torch.nn.functional.mse_loss(model(batch["features"]), batch["target"])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
