# One file for train, enrich, export, review and report: see docs/tutorial.md.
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
schema: schema.yaml  # `avepipe schema` drafts it

gate:
  limits: {rejects: 0.05}
  expectations:
    short_brands:
      table: enriched_catalog
      where: attribute = 'Brand'
      type: expect_column_value_lengths_to_be_between
      kwargs: {column: value, max_value: 40, mostly: 0.99}
