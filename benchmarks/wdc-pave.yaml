# The units and forms of WDC-PAVE's training labels. Its other attributes are learned from them.
attributes:
  Width: &length {unit: cm, decimals: 1, bare_unit: inch}
  Height: *length
  Depth: *length
  Length: *length
  Size/Weight: {unit: g, decimals: 0}
  Paper Weight: {unit: kg, decimals: 1}
  Pack Quantity: count
  Processor Core: count
  Manufacturer Stock Number: identifier
  Model Number: identifier
  Part Number: identifier
