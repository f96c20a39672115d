# cause: output_mismatch
import torch
import torch.nn as nn

torch.manual_seed(3)
centres = torch.randn(12, 6) * 1.5
species = torch.randint(12, (900,))
petals = centres[species] + torch.randn(900, 6) * 0.6


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(6, 40), nn.ELU())
        self.head = nn.Linear(40, 12)

    def forward(self, x):
        return self.head(self.body(x)).softmax(-1)


def run_epoch(net, opt, criterion):
    total = 0.0
    for rows in torch.randperm(900).split(60):
        opt.zero_grad(set_to_none=True)
        loss = criterion(net(petals[rows]), species[rows])
        loss.backward()
        opt.step()
        total += loss.item()
    return total / 15


net = Classifier()
opt = torch.optim.SGD(net.parameters(), lr=0.05, momentum=0.9)
print([round(run_epoch(net, opt, nn.CrossEntropyLoss(label_smoothing=0.05)), 3) for _ in range(12)][-1])
