# spark-submit jobs/enrich.py --config conf/enrich.yaml --catalog feeds/tonight
model: models/spans
warehouse: warehouse
snapshot: false  # true if each feed is the whole catalog

# The catalog's own names for avepipe's columns.
# columns:
#   product_id: sku
#   title: name
# default_category: Shoes

inference:
  device: auto     # the GPU that Spark assigns to a task, else the CPU
  precision: auto  # int8 on a CPU, float16 on a GPU

# spark:
#   delta_jars: /opt/delta/jars  # where Maven cannot be reached
#   conf:                        # spark-submit's own settings win over these
#     spark.sql.shuffle.partitions: 64
