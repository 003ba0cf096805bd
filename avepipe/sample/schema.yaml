# What the demo fills: one attribute of each kind, and more of plain text.
attributes:
  Brand: {description: "The maker, not the maker of what it fits"}
  Weight: {unit: g, decimals: 0}
  Pack: count
  Part number: identifier
  Waterproof: yes-no
  Color:
    multiple: true
    values:
      Black: [matte black]
      Blue: [navy, light blue, midnight blue, cobalt blue]
      Brown: [tan, dark brown, cognac]
      Green: [olive, forest green, sage]
      Grey: [smoke gray, silver]
      Pink: [rose gold, lavender]
      Red: [burgundy, cherry red]
      White: [off white, cream]
  Closure: {values: [Laces, Slip-on, Buckle], infer: true}  # no title says it

categories:
  Shoes:
    attributes: {Gender: , Model: , Type: , Size: , Material: , Color: , Waterproof: , Closure: }
    also: [Footwear]
  Coffee: {Origin: , Roast: , Form: , Flavor: , Weight: , Pack: }
  Phone Cases: {Fits: , Style: , Material: , Color: }
  Cookware: {Type: , Size: , Material: , Color: , Part number: }
  Dog Food: {Life stage: , Form: , Flavor: , Breed size: , Weight: {unit: kg, decimals: 2}}
