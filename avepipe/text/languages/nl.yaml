stemmer: dutch
markers: [het, een, voor, zonder, niet, geen, dames, heren]
words: [
  kleur, maat, merk, zwart, wit, rood, blauw, groen, geel, grijs, bruin, zilver, leer, katoen, wol,
  zijde, hout, staal, heren, dames, hazelnoot, munt, kaneel,
]
negations: [niet, geen, nooit]
without: [zonder, vrij van, geen, behalve]
lists_without: [vrij van]
free: [vrij, vrije]
fillers: [voor, met, van, een, geschikt, compatibel, gecertificeerd, toegevoegde, echt, echte, volledig, sporen]
partly: [toegevoegd*]
excluded: [niet inbegrepen, niet meegeleverd]
contains: [bevat, met]
avoided: [gluten, lactose, melk, ei, soja, noten, suiker]
contrasts: [maar, alleen]
hedges: [bijna]
own_alternatives: [of]
conjunctions: [en]
alternatives: [noch]
elsewhere: [ook verkrijgbaar, ook beschikbaar, ook leverbaar, ook in, model draagt]
fake_before: [kunst, nep, imitatie, synthetisch*, veganistisch*]
fake_after: [imitatie, optiek]
imitated: [leer, leren, leder, lederen, bont, wol, zijde, suède]
affirmatives: [ja, waar]
negatives: [nee, onwaar]
intensifiers: [zeer]
sizes: [klein, groot]
made_for: [compatibel met, geschikt voor, vervangt]
meant_for: [voor]
fixed_phrases: [groene thee, zwarte thee, zwarte peper, witte chocolade, rode wijn, witte wijn, blauw licht]
machines: [stofzuiger*, printer*, koffiezetappara*, wasmachine*, telefoon*]
free_endings: [vrij, vrije]
topics:
  absence: [vrij van, zonder]
  compatibility: [voor]
  maker: [merk, fabrikant]
  taste: [smaak, geur]
  material: [materiaal, stof, voering]
  colour: [kleur]
  size: [maat]
counts: {twee: 2, drie: 3, vijf: 5, zes: 6, zeven: 7, negen: 9, tien: 10, twaalf: 12, dozijn: 12, duopack: 2}
packs_of: [set van, pak van, doos van]
bounds: [tot, vanaf, ongeveer, minstens, meer dan]
units:
  time: {hour: uur, day: dagen, month: maanden, year: jaar}
  count: {count: stuk(s) delig}
