# The `paper` preset on `fast`'s encoder and learning rates, for about as long as `fast` trains.
training:
  preset: paper
  encoder: sentence-transformers/all-MiniLM-L6-v2
  epochs: 3
  learning_rate: 4.0e-4
  head_learning_rate: 1.0e-3
