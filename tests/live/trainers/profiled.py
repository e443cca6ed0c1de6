"""Prints the sizes that torch.profiler sees allocated while it trains."""

import json

import torch
from network import Network, train

model = Network()
with torch.profiler.profile(profile_memory=True) as profile:
    train(model, 3)
events = profile.profiler.kineto_results.events()
print(json.dumps([event.nbytes() for event in events if event.name() == "[memory]" and event.nbytes() > 0]))
