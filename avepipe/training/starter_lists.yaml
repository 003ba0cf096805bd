# A draft offers the entries that a catalog's listings use.
Color:
  values:
    Black: [jet black]
    White: [ivory, off white]
    Grey: [gray, charcoal]
    Silver:
    Gold:
    Beige: [khaki, taupe]
    Brown:
    Red: [burgundy, maroon, crimson]
    Pink: [fuchsia, magenta]
    Orange:
    Yellow:
    Green:
    Blue: [navy, cobalt, indigo, turquoise]
    Purple: [violet, lilac]
  multiple: true
Material:
  values:
    Acrylic:
    Aluminium: [aluminum]
    Bamboo:
    Brass:
    Canvas:
    Carbon fibre: [carbon fiber]
    Cashmere:
    Ceramic: [porcelain, stoneware]
    Cotton:
    Denim:
    Elastane: [spandex, lycra]
    Faux leather: [pu leather, synthetic leather, vegan leather]
    Fleece:
    Glass:
    Leather:
    Linen:
    Nylon: [polyamide]
    Plastic:
    Polyester:
    Rubber:
    Silicone:
    Silk:
    Stainless steel:
    Suede:
    Titanium:
    Viscose: [rayon]
    Wood: [wooden]
    Wool: [merino]
  multiple: true
Gender:
  values:
    Men: ["men's", mens]
    Women: ["women's", womens, ladies]
    Kids: ["kid's", "children's", youth, junior, boys, girls]
    Unisex:
Pattern:
  values:
    Animal print: [leopard print, zebra print]
    Camouflage: [camo]
    Checked: [checkered, plaid, tartan, gingham]
    Floral:
    Geometric:
    Paisley:
    Polka dot: [polka dots]
    Striped: [stripe, stripes]
    Tie-dye:
