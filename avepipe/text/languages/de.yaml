stemmer: german
letters: äöüß
markers: [und, mit, für, aus, der, das, ein, eine, von, im, ohne, nicht]
words: [
  farbe, größe, marke, geschlecht, schwarz, weiß, rot, blau, grün, gelb, grau, braun, silber, leder,
  baumwolle, wolle, seide, holz, stahl, kunststoff, herren, damen, kinder, haselnuss, minze, zimt,
]
negations: [nicht, kein, keine, keinen, keinem, keiner, nie, niemals, weder, ungeeignet, statt, anstatt]
without: [ohne, frei von, kein, keine, keinen, außer, ausgenommen]
lists_without: [frei von]
free: [frei, freie, freier, freies, freien, freiem]
not_free: [haus, stehend*, wählbar*]
fillers: [
  für, mit, aus, von, ein, eine, echte*, zugesetzte*, künstliche*, zusatz, geeignet, passend,
  kompatibel, zertifiziert, ganz, vollständig,
  spuren, von, garantiert,
]
partly: [zusatz, zusätze, zugesetzt]
excluded: [nicht enthalten, nicht inklusive, nicht im lieferumfang, nicht geeignet, nicht unterstützt]
contains: [enthält, mit]
avoided: [gluten, laktose, milch, ei, soja, nuss, nüsse, zucker, weizen, alkohol]
contrasts: [aber, sondern, nur]
hedges: [fast, nahezu]
praises: [vegan, bio]
limits: [bis zu]
conjunctions: [und, sowie, u.]
alternatives: [oder, noch]
elsewhere: [auch erhältlich, auch in, auch als, auch verfügbar, auch lieferbar, passt gut zu, auch * erhältlich, auch * verfügbar, model trägt, modell trägt]
fake_before: [kunst, künstlich*, synthetisch*, vegane*, imitiert*, unecht*]
fake_after: [optik, imitat, imitation, nachbildung, dekor, ersatz, effekt]
imitated: [leder*, wildleder*, fell, pelz, wolle, seide, kaschmir, daune*]
affirmatives: [ja, wahr]
negatives: [nein, falsch]
intensifiers: [sehr]
sizes: [klein, groß, lang, breit]
made_for: [kompatibel mit, kompatibel zu, passend für, passend zu, ersatz für, ersetzt, geeignet für]
meant_for: [für]
fixed_phrases: [grüner tee, schwarzer tee, weiße schokolade, schwarzer pfeffer, rote bete]
machines: [staubsauger*, drucker*, kaffeemaschine*, waschmaschine*, handy*, smartphone*, laptop*, tablet*]
free_endings: [frei, freie, freier, freies, freien, freiem]
topics:
  absence: [frei von, ohne]
  compatibility: [kompatib*, passend*, für]
  maker: [marke, hersteller]
  product: [modell, serie]
  taste: [geschmack*, duft*, zutat*]
  material: [werkstoff*, obermaterial, stoff, futter, bezug]
  colour: [farbe]
  size: [größe]
counts: {
  zwei: 2, drei: 3, vier: 4, fünf: 5, sechs: 6, sieben: 7, acht: 8, neun: 9, zehn: 10, zwölf: 12,
  dutzend: 12, doppelpack: 2, zweierpack: 2, dreierpack: 3, viererpack: 4, sechserpack: 6,
}
packs_of: [packung mit, set aus]
bounds: [bis zu, ab, etwa, circa, mindestens, höchstens, über, unter]
units:
  length: {cm: zentimeter(n), m: metern, mm: millimetern, inch: zoll}
  mass: {g: gramm, kg: kilogramm, mg: milligramm}
  volume: {l: litern, ml: millilitern}
  area: {m**2: qm quadratmeter}
  time: {s: sekunde(n), minute: minuten, hour: std stunde(n), day: tage tagen, month: monat monate(n), year: jahr jahre(n)}
  count: {count: stück stk stck er_pack er_set teilig}
