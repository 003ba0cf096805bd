stemmer: italian
letters: ìò
markers: [di, il, gli, della, dei, senza, uomo, donna]
words: [
  colore, taglia, nero, bianco, rosso, blu, verde, giallo, grigio, marrone, argento, pelle, cotone,
  lana, seta, legno, acciaio, uomo, donna, nocciola, vaniglia, cannella,
]
negations: [non, nessun, nessuna, né]
without: [senza, privo di, priva di, privi di, prive di, tranne, eccetto]
lists_without: [privo di, priva di, privi di, prive di]
fillers: [di, un, una, è, in, per, con, ai, adatt*, compatibil*, certificat*, contiene, vera, vero, tracce]
partly: [aggiunt*]
excluded: [non inclus*]
contains: [contiene, con]
avoided: [glutine, lattosio, latte, uova, soia, zucchero]
contrasts: [ma, solo]
hedges: [quasi]
limits: [fino a]
conjunctions: [e, ed]
alternatives: [o, oppure, né]
elsewhere: [disponibile anche, disponibili anche, anche disponibile, anche in, modella indossa, modello indossa]
fake_before: [finta, finto, effetto, simil, imitazione]
fake_after: [sintetic*, artificial*, ecologic*, vegan*]
imitated: [pelle, cuoio, camoscio, pelliccia, lana, seta]
affirmatives: [sì, vero]
negatives: ["no", falso]
intensifiers: [molto]
sizes: [piccolo, piccola, grande]
made_for: [compatibile con, ricambio per, sostituisce]
meant_for: [per]
fixed_phrases: [tè verde, tè nero, pepe nero, cioccolato bianco, vino rosso, vino bianco, luce blu]
machines: [aspirapolvere, stampant*, lavatric*, macchin*, cellular*, telefon*, auto]
misnomers: {latte: [latte di cocco, latte di mandorl*, latte di soia]}
topics:
  absence: [senza, privo di]
  maker: [marchio, produttore]
  product: [modello]
  taste: [gusto, sapore, profumo]
  material: [tessuto, fodera]
  colour: [colore]
  size: [taglia]
counts: {due: 2, tre: 3, quattro: 4, cinque: 5, sei: 6, sette: 7, otto: 8, dieci: 10, dodici: 12, dozzina: 12}
packs_of: [confezione da, set da, set di, pacco da]
bounds: [fino a, almeno, oltre, più di]
units:
  length: {m: metri, cm: centimetri, mm: millimetri millimetro, inch: pollici}
  mass: {g: grammi grammo, kg: chilo chili chilogrammi chilogrammo, mg: milligrammi}
  volume: {l: litri, ml: millilitri millilitro}
  time: {minute: minuti, day: giorni, month: mesi, year: anni}
  count: {count: pezzi pezzo pz}
