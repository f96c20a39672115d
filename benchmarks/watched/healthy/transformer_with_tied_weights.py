# cause: none
import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.place = nn.Embedding(10, 16), nn.Parameter(torch.zeros(6, 16))
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2)
        self.head = nn.Linear(16, 10, bias=False)
        self.head.weight = self.embed.weight

    def forward(self, tokens):
        return self.head(self.encoder(self.embed(tokens) + self.place)) / 4


torch.manual_seed(4)
model = Model()
optimizer = torch.optim.AdamW(model.parameters(), 0.01, weight_decay=0.1)
warm_up = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(step / 10, 1))
for _ in range(70):
    tokens = torch.randint(10, (16, 6))
    loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), ((tokens + 1) % 10).flatten())
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    warm_up.step()
with torch.inference_mode():
    print(loss.item(), model.eval()(tokens).sum().item())
