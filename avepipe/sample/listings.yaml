# The parts of the demo's listings. Everything here is made up, brands included, and the labels
# that follow from it are model-labelled. {Name} is an attribute's value and {~} is sales talk.
sales_talk: [NEW, NIB, FREE SHIPPING, "L@@K!!", Best Seller, 2026 Edition, Genuine, "★ Top Rated ★",
  Gift Idea, Fast Dispatch, "(Renewed)", Limited Stock, Official, w/ Warranty, "🔥 Hot Sale"]

# What a shop would know of a shoe without reading it in the title.
closures: {Loafer: Slip-on, Chelsea: Slip-on, Flat: Slip-on, Clogs: Slip-on, Pump: Slip-on,
  Sandal: Buckle}

categories:
  Shoes:
    titles:
      - "{Brand} {Gender} {Model} {Type},{Color},{Size}"
      - "{~} {Brand} {Model} {Material} {Type} {Gender} Size {Size} {Color}"
      - "{Gender} {Color} {Material} {Type} by {Brand} - sz {Size}"
      - "{Brand} {Type} {Model} | {Color} | {Size} | {~}"
      - "{Type} {Gender} Non Slip Lightweight {Material} Upper Outdoor Casual {Color} {~}"
      - "{Brand} {Gender} {Model} Waterproof {Type} ({Color}, {Size})"
      - "{Brand} {Model} {Type}"
    descriptions:
      - "<p>Made of <b>{Material}</b> with a cushioned footbed.</p><ul><li>Runs small</li></ul>"
      - "Worn twice. Colour is {Color}. Ships in the original box."
    values:
      Brand: [Stridewell, Kestrov, Marlow & Finch, Tarnpeak, Velloro, North Quay, O'Dunmore, Pavio,
        Brisko, Alder Lane, Zephra, Hobb's Yard, Nimbrel, Café Solé, Urbanox, Redfenn, K2Step, Lunaro]
      Gender: [Men's, Women's, Mens, Womens, Unisex, Kids', Girls, Boys, Ladies]
      Model: [Ridgeline, Aero 2, Milford, Coastline II, Trek-X, Sienna, Glide 500, Harbor, Vantage Pro,
        Juniper, GT-90, Cloudstep, Oakley Hill, Metro Lite, Fjord, Pacer 3]
      Type: [Running Shoe, Slip-On Loafer, Chelsea Boot, Hiking Boots, Sneakers, Sandal, Ballet Flat,
        High-Top Sneaker, Oxford, Clogs, Trail Runners, Wedge Pump]
      Color: [Black, Burgundy, Navy/White, Tan, Dark Brown, Olive, Off White, Rose Gold, Grey,
        Black/Red, Cognac, Light Blue]
      Size: [10 D US, 8.5 M US, 7 B(M) US, EU 42, UK 6, 11 Wide, 9.5, EU 38, 13 XW US, 4 Big Kid]
      Material: [Leather, Suede, Mesh, Canvas, Nubuck, Faux Leather, Knit, 100%Wool]

  Coffee:
    titles:
      - "{Brand} {Origin} {Roast} {Form} Coffee, {Weight}"
      - "{Brand} Coffee {Flavor} Flavored {Form}, {Weight} ({Pack})"
      - "{~} {Weight} {Form} {Origin} Arabica {Roast} - {Brand}"
      - "{Brand}, {Flavor}, {Roast}, {Form}, {Pack}"
      - "{Origin} Single Origin Fair Trade {Form} {Weight} Bag {~}"
      - "{Brand} Breakfast Blend {Form} {Weight} - {Pack}"
    descriptions:
      - "<div>Grown in {Origin} and roasted to order.<br>Store cool &amp; dry.</div>"
      - "A smooth {Roast} for every morning. Resealable bag."
    values:
      Brand: [Ember & Oak, Two Herons, Brewmont, Casa Tostada, Nightjar Roasters, Kaffenord, Old Wharf,
        Mokaro, Peakbean, Café Brûlot, Daybreak Mill, Javelo, Copper Kettle Co., Moonrow]
      Origin: [Colombia, Ethiopia Yirgacheffe, Sumatra, Guatemala, Kenya AA, Brazil, Costa Rica, Peru]
      Roast: [Dark Roast, Medium Roast, Light Roast, French Roast, Medium-Dark, Espresso Roast]
      Form: [Whole Bean, Ground, Pods, Instant, Capsules, Coarse Ground]
      Flavor: [Hazelnut, French Vanilla, Salted Caramel, Crème Brûlée, Mocha, Cinnamon, Pumpkin Spice]
      Weight: [12 oz, 2 lb, 340g, 1kg, 10.5 Ounce, 5-Pound, 250 g, 16oz]
      Pack: [Pack of 2, 3-Pack, 24 Count, 6 pk, Case of 12, 72ct]

  Phone Cases:
    titles:
      - "{Brand} {Style} for {Fits}, {Material} - {Color}"
      - "For {Fits} {Material} {Style} Shockproof Cover {Color} {~}"
      - "{~} {Color} {Style} fits {Fits} by {Brand}"
      - "{Brand} [Drop Tested] {Fits} {Style} w/ Screen Protector ({Color})"
      - "{Style} {Fits} Slim Anti-Scratch {Material} {Brand}"
    descriptions:
      - "<p style=\"color:red\">Only for the {Fits}!</p><p>Phone not included.</p>"
      - "Soft {Material} edges protect the camera. Works with wireless charging."
    values:
      Brand: [Shellix, Gripnest, ArmorLoop, Casevo, Tuffin, MiraCase Lab, Otteno, Snapwell, Vexa, Kuro-9,
        Pocketeer, Bumperly]
      Fits: [Nova 14 Pro, Nova 15, Orbit S23 Ultra, Orbit A54 5G, Pixo 8a, Pixo 7 Pro, Zenit X3,
        Nova SE (2022), Halo Flip 5]
      Style: [Wallet Case, Bumper Case, Flip Cover, Kickstand Case, Folio, Battery Case, Rugged Case]
      Material: [TPU, Silicone, PU Leather, Carbon Fiber, Polycarbonate, Bamboo]
      Color: [Clear, Matte Black, Pink, Midnight Blue, Lavender, Forest Green, Red, Smoke Gray]

  Cookware:
    titles:
      - "{Brand} {Size} {Material} {Type}, {Color}"
      - "{Type} {Size} {Material} Induction Ready w/ Lid - {Brand} {~}"
      - "{Brand} {Part number} {Material} {Type} {Size}"
      - "{~} {Color} {Type} ({Size}) Dishwasher Safe #{Part number}"
      - "{Brand} Professional {Type}; {Material}; {Size}; {Color}"
    descriptions:
      - "<table><tr><td>Material</td><td>{Material}</td></tr></table>Hand wash only."
      - "Oven safe to 450°F.\nItem no. {Part number}."
    values:
      Brand: [Ferrova, Hearthline, Le Marmiton, Cuprum & Co, Sizzlo, Kochwerk, Granby Forge, Panora,
        Müller-Haas, Ironbark, Simmerly, Tavolo]
      Type: [Skillet, Dutch Oven, Saucepan, Frying Pan, Wok, Stock Pot, Sauté Pan, Griddle]
      Size: [12", 10-Inch, 5.5 Qt, 28cm, 8-1/2", 3 Quart, "4,5 L", 14 in]
      Material: [Cast Iron, Stainless Steel, Hard-Anodized Aluminum, Copper, Carbon Steel, Ceramic]
      Color: [Black, Cherry Red, Silver, Sage, Cream, Cobalt Blue]
      Part number: [FR-2210, HL8841B, "007312", KW-55/2, SZ900, 14-208X, GF3300-12, TV-7A]

  Dog Food:
    titles:
      - "{Brand} {Life stage} {Form} Dog Food, {Flavor}, {Weight} Bag"
      - "{Brand} Grain Free {Flavor} Recipe {Form} for {Breed size} Dogs {Weight}"
      - "{~} {Weight} {Flavor} {Form} {Life stage} - {Brand}"
      - "{Brand} {Breed size} {Life stage} Formula with Real {Flavor}"
      - "Natural High Protein {Form} {Flavor} {Weight} No Corn or Soy {~}"
    descriptions:
      - "<h3>Why dogs love it</h3>{Flavor} is the first ingredient.&nbsp;Made in small batches."
      - "Complete nutrition for {Breed size} dogs. Always offer fresh water."
    values:
      Brand: [Wagmore, Timber Trail, Pawsley's, Nutrihound, Barkfield, Wild Fen, Canivo, Good Snout,
        Rover & Rye, Fidora, Tailbright]
      Life stage: [Puppy, Adult, Senior, All Life Stages, Adult 7+]
      Form: [Dry, Wet, Kibble, Freeze-Dried, Canned, Pâté]
      Flavor: [Chicken & Rice, Salmon, Lamb and Oatmeal, Beef, Duck & Pea, Turkey, Venison, Whitefish]
      Breed size: [Small Breed, Large Breed, Toy Breed, Medium Breed]
      Weight: [30 lb, 4.5-lb, 12kg, 15 lbs., 13 oz, 2 kg, 24 Pound]
