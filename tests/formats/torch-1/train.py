import torch

model = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.Linear(4096, 256)).cuda()
optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
kept = []
for _ in range(4):
    loss = model(torch.randn(2048, 1024, device="cuda")).sum()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    kept.append(torch.ones(1 << 18, device="cuda"))
    if loss.isnan():
        break
