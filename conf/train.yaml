# avepipe train --config conf/train.yaml
labels: labels.jsonl
out: models/spans
# schema: schema.yaml  # without one, the attributes are those of the labels
partial: false  # true if an attribute that a row leaves out is unknown, not absent
# unlabelled: catalog.parquet  # a larger model labels these for the model to learn from

training:
  preset: fast  # or fastest, with `unlabelled`; or accurate, for GPUs
  seed: 0
  # encoder: google-bert/bert-base-cased
