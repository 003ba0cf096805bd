# spark-submit jobs/embed.py     --config conf/ner.yaml --out models/vectors
# spark-submit jobs/train_ner.py --config conf/ner.yaml --out models/crf
catalog: catalog
labels: labels.jsonl
vectors: models/vectors
general: sentence-transformers/all-MiniLM-L6-v2  # or a word2vec or GloVe file

embedding:
  sizes: [50, 100]  # train-ner picks one for each category
  min_texts: 1000   # a smaller category uses the whole catalog's vectors

tagging:
  optimizer: lbfgs
  # The paper's settings:
  # optimizer: sgd
  # c2: [0.001, 0.005, 0.01, 0.05, 0.1, 1, 2, 5, 10, 50, 100]
