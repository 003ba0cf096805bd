stemmer: french
letters: èêëîœû
markers: [et, avec, pour, les, des, du, au, aux, une, sans, à]
words: [
  couleur, taille, marque, matière, noir, blanc, rouge, bleu, vert, jaune, marron, argent, cuir,
  coton, laine, soie, bois, acier, homme, femme, enfant, noisette, menthe, cannelle,
]
negations: [non, pas, aucun, aucune, jamais, ni]
ambiguous: [pas, ni]
without: [sans, exempt de, exempte de, sauf, hors, zéro]
lists_without: [exempt de, exempte de]
fillers: [
  de, du, un, une, en, pour, aux, avec, adapté*, compatible*, certifié*, vrai*, véritable*, ajout,
  totalement, entièrement,
  trace*, garanti*,
]
partly: [ajouté*]
excluded: [non inclus*, non fourni*, vendu séparément]
contains: [contient, avec]
avoided: [gluten, lactose, lait, soja, sucre, alcool]
contrasts: [mais, seulement]
hedges: [presque]
limits: [jusqu'à]
conjunctions: [et]
alternatives: [ou, ni]
elsewhere: [aussi disponible, également disponible, disponible aussi, disponible également, existe aussi, existe également, existe en, mannequin porte, modèle porte]
fake_before: [effet, aspect, simili, faux, fausse, imitation, façon]
fake_after: [synthétique*, artificiel*, végan*, vegan, reconstitué*]
imitated: [cuir, cuirs, daim, fourrure*, laine, soie, cachemire]
affirmatives: [oui, vrai]
negatives: [non, faux]
intensifiers: [très]
sizes: [petit, grand, long, large]
made_for: [compatible avec, remplace, remplacement pour, équivalent à, inspiré de]
meant_for: [pour]
fixed_phrases: [thé vert, thé noir, chocolat noir, chocolat blanc, poivre noir, vin rouge, vin blanc, lumière bleue, fruits rouges]
machines: [aspirateur*, imprimante*, cafetière*, machine*, lave linge, téléphone*, ordinateur*, tablette*, voiture*]
misnomers: {lait: [lait de coco, lait d'amande, lait de soja], beurre: [beurre de cacao, beurre de karité]}
topics:
  absence: [sans, exempt de]
  compatibility: [pour]
  maker: [marque, fabricant]
  product: [modèle, série, gamme]
  taste: [saveur*, parfum*, goût, arôme*]
  material: [matière*, matériau*, tissu*, doublure]
  colour: [couleur, coloris]
  size: [taille]
counts: {deux: 2, trois: 3, quatre: 4, cinq: 5, sept: 7, huit: 8, dix: 10, douze: 12, douzaine: 12}
packs_of: [lot de, pack de, paquet de, boîte de]
bounds: [jusqu'à, environ, au moins, moins de, à partir de]
units:
  length: {m: mètre(s), cm: centimètre(s), mm: millimètre(s), km: kilomètre(s), inch: pouce(s)}
  time: {s: seconde(s), hour: heure(s), day: jour(s), month: mois}
  data: {MB: mégaoctet(s), GB: go gigaoctet(s), TB: téraoctet(s)}
  count: {count: pièce(s) unité(s)}
