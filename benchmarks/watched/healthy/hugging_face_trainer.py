# cause: none
# needs: transformers
import tempfile

import torch
import transformers

transformers.set_seed(21)
config = transformers.BertConfig(
    vocab_size=20, hidden_size=16, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32
)
rows = [{"input_ids": tokens, "labels": int(tokens[0] < 10)} for tokens in torch.randint(20, (256, 6))]
with tempfile.TemporaryDirectory() as folder:
    options = {"save_strategy": "no", "disable_tqdm": True, "logging_steps": 20, "report_to": [], "use_cpu": True}
    arguments = transformers.TrainingArguments(folder, learning_rate=0.005, num_train_epochs=3, **options)
    trainer = transformers.Trainer(
        transformers.BertForSequenceClassification(config), arguments, train_dataset=rows
    )
    trainer.remove_callback(transformers.PrinterCallback)
    print(trainer.train().training_loss)
