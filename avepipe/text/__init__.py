"""Reading a listing: tokens, markup, amounts, denials, and when two texts are the same."""
