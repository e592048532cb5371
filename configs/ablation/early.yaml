# Early syntax: it enters halfway up the backbone, and nothing stands on top.
model:
  syntax: early
  inputs:
    tokenization: native
