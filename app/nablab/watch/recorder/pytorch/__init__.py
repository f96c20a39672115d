"""Recording a PyTorch training."""
