"""A CRF for each category, over word features and word vectors (Joshi et al., eBay)."""
