stemmer: spanish
letters: ñ¿¡
markers: [con, el, los, las, del, "y"]
words: [
  talla, tamaño, negro, blanco, rojo, azul, verde, amarillo, marrón, plata, cuero, piel, algodón,
  lana, madera, acero, hombre, mujer, niño, avellana, vainilla, canela,
]
negations: ["no", nunca, ningún, ninguna, ni]
ambiguous: ["no", sin, ni]
without: [sin, libre de, excepto, salvo]
lists_without: [libre de]
fillers: [
  de, un, una, es, para, con, apto, apta, aptos, aptas, compatible*, certificad*, contiene, lleva,
  incluye, totalmente,
  trazas,
]
partly: [añadid*, agregad*]
excluded: [no incluid*]
contains: [contiene, con]
avoided: [gluten, lactosa, leche, huevo, soja, azúcar]
contrasts: [pero, sino, solo]
hedges: [casi]
limits: [hasta]
conjunctions: ["y", e]
alternatives: [o, ni]
elsewhere: [también disponible, disponible también, también en, también viene, modelo lleva, modelo viste]
fake_before: [imitación, imitación de, imitación a, efecto, símil, aspecto, falso, falsa]
fake_after: [sintétic*, artificial*, ecológic*, vegan*]
imitated: [piel, cuero, ante, gamuza, lana, seda]
affirmatives: [sí, si, verdadero]
negatives: ["no", falso]
intensifiers: [muy]
sizes: [pequeño, pequeña, grande, largo, larga]
made_for: [compatible con, repuesto para, recambio para, reemplaza]
meant_for: [para]
fixed_phrases: [té verde, té negro, chocolate negro, chocolate blanco, pimienta negra, vino blanco, luz azul, frutos rojos]
machines: [aspirador*, impresora*, cafetera*, lavadora*, móvil*, teléfono*, portátil*, coche*]
misnomers: {leche: [leche de coco, leche de almendra*, leche de soja]}
topics:
  absence: [sin, libre de]
  compatibility: [para]
  maker: [marca, fabricante]
  product: [modelo]
  taste: [sabor*, fragancia*]
  material: [tejido*, tela, forro]
  size: [talla, tamaño]
counts: {dos: 2, tres: 3, cuatro: 4, cinco: 5, seis: 6, siete: 7, ocho: 8, nueve: 9, diez: 10, doce: 12, docena: 12}
packs_of: [paquete de, juego de, caja de]
bounds: [hasta, más de, menos de, al menos, desde]
units:
  length: {m: metro(s), cm: centímetro(s), mm: milímetro(s), km: kilómetro(s), inch: pulgada(s)}
  mass: {g: gramo(s), kg: kilogramo(s), mg: miligramo(s), ounce: onza(s), pound: libra(s)}
  volume: {l: litro(s), ml: mililitro(s), cl: centilitro(s)}
  time: {s: segundo(s), minute: minuto(s), hour: hora(s), day: días, month: meses, year: año(s)}
  power: {W: vatio(s)}
  voltage: {V: voltio(s)}
  count: {count: unidad unidades ud(s) pieza(s)}
