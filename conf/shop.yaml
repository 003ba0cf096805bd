# One file for train, enrich, export, review and report: see docs/own-catalog.md.
catalog: products_export.csv
model: model
warehouse: warehouse

columns:  # ours: yours
  product_id: Handle
  title: Title
  category: Type
  description: Body (HTML)
default_category: Other
attribute_columns:
  Brand: Vendor

target_precision: 0.9  # gaps are filled above it, and the rest go to review
placeholders: [Own brand]
normalize:
  Length: {unit: cm, decimals: 1}
  Pack: count
  Color:
    values: {Grey: [gray, charcoal], Red: [burgundy], Black: }

gate:
  limits: {rejects: 0.05}
  expectations:
    short_brands:
      table: enriched_catalog
      where: attribute = 'Brand'
      type: expect_column_value_lengths_to_be_between
      kwargs: {column: value, max_value: 40, mostly: 0.99}
