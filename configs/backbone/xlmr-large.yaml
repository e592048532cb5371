model:
  backbone: FacebookAI/xlm-roberta-large
