"""What proposes values for a product. The model chooses among them."""
