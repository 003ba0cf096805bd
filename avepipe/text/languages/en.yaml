# `avepipe/text/language.py` says what each key means. A final * stands for any ending.
markers: [the, and, with, for, of, from, your, this, is]
harmless: [sin, sem, ni, pas]
negations: [not, non, "no", never, neither, no longer, isn't, aren't, doesn't, don't, won't, cannot, can't, unsuitable, incompatible, rather than, instead of]
ambiguous: ["no"]
without: [without, w/o, w/out, "no", zero, free of, free from, except, excluding, excludes, 0%]
lists_without: [free of, free from]
free: [free]
not_free: [ship*, delivery, gift*, size, range, standing, returns, and clear, "& clear", and gentle, "& gentle"]
fillers: [
  a, an, any, the, for, with, of, from, in, added, artificial, real, genuine, certified, considered,
  suitable, recommended, intended, designed, made, compatible, fit, fits, work, works, contain,
  contains, include, includes, be, fully, completely, entirely, totally, strictly, officially, 100%,
  have, has, support, supports, meant, to, guarantee*, trace, traces,
]
partly: [added, alcohol*, coating, substitute*]
excluded: [not included, sold separately, not supported, version available, version also available, option available, option also available]
contains: [contains, containing, with]
avoided: [
  gluten, wheat, dairy, lactose, milk, egg, eggs, soy, soya, nut, nuts, peanut, peanuts, tree nut,
  sesame, shellfish, fish, corn, grain, yeast, sugar, salt, fat, gmo, msg, caffeine, alcohol, bpa,
  pvc, lead, latex, nickel, phthalate, paraben, sulfate, sulphate, silicone, dye, oil, cruelty,
]
prefixes: [non]
contrasts: [but, yet, only, just, so, because, while, when, unlike]
hedges: [almost, nearly, virtually, partly, semi, refined, added]
praises: [vegan, vegetarian, organic, kosher, halal, natural, keto, washable, recyclable, safe, friendly, resistant, "*proof"]
editions: [pro, max, plus, mini, ultra, lite]
limits: [up to, at least]
conjunctions: [and, as well as]
alternatives: [or, nor]
elsewhere: [
  also available, also comes, also come, also offered, also sold, also made, also in, available also,
  also try, also see, see also, check out our, pairs well with, pair it with, pair with, goes well with,
  other colors, other colours, other sizes, other flavors, other flavours,
  looking for, model wears, model is wearing, model wearing,
]
fake_before: [faux, imitation, fake, artificial, simulated, vegan, synthetic, man made, manmade, pu, mock, eco, feels like, looks like]
fake_after: [look, like, effect, feel, tone, plated, alternative, substitute, imitation]
imitated: [leather*, suede*, nubuck, fur, furs, shearling, wool, silk, cashmere, down, pearl, pearls]
affirmatives: ["yes", "y", "true", "1"]
negatives: ["no", "n", "false", "0"]
intensifiers: [extra, very, ultra, super]
sizes: [small, large, big, long, tall, wide, narrow]
made_for: [
  compatible with, compatible for, compatible to, compatible w/, fits, fit for, work with, works with,
  works in, use with, use in, replaces, replacement for, replacements for, replacement of, compare to,
  compares to, compared to, comparable to, similar to, alternative to, equivalent to, inspired by,
  version of, impression of, dupe of, dupe for, generic for, smells like,
]
meant_for: [for, like, imitation, fake, replica]
fixed_phrases: [
  black friday, black diamond, black decker, black & decker, black and decker, black+decker,
  black tea, black pepper, black bean*, black seed, black light, black panther, black widow,
  black forest, black ops, black sabbath, black coffee, black garlic, black cherry,
  black currant, black hole, white noise, white tea, white chocolate, white wine, white rice,
  white house, white sox, white balance, white pepper, white vinegar, white elephant, snow white,
  red bull, red wing, red wings, red sox, red wine, red cross, red light therapy, red pepper,
  red velvet cake, red rock, red sea, blue light, blue tooth, blue buffalo, blue diamond,
  blue jays, blue cheese, blue moon, blue ray, blue ridge, green tea, green bay,
  green coffee, green screen, green bean*, green lantern, green mountain, green energy, green day,
  green giant, orange pi, orange juice, orange peel, orange blossom, orange oil, orange county,
  brown sugar, brown rice, charlie brown, pink floyd, pink panther, pink salt, yellow pages,
  purple heart, gold standard, gold medal, gold coast, gold bond, silver lining,
  earl grey, earl gray, grey goose, grey matter, old navy, navy bean*,
  olive oil, ice cream, cream cheese, small batch, small business, large print, medium roast,
  medium weight, iron man, spider man, pac man,
  red oak, white oak, black walnut, s pen, galaxy s,
]
misnomers:
  milk: [coconut milk, almond milk, soy milk, soya milk, oat milk, rice milk, milk thistle]
  butter: [peanut butter, almond butter, cocoa butter, shea butter]
  marble: [marble print*, marble pattern*]
  wood: [wood grain, wood print*, wood pattern*]
topics:
  absence: [free from, free of, without, free]
  compatibility: [compatib*, fits, fitment, for, suitab*, works, replaces, vehicle]
  maker: [brand, brand name, manufacturer, maker, make, vendor, designer]
  product: [model, model name, model number, series, product line, line]
  taste: [flavor*, flavour*, scent*, fragrance*, aroma, taste, ingredient*]
  material: [material*, fabric*, fiber*, fibre*, upper, lining, sole, outsole, insole, metal*, gem*, stone*]
  colour: [color, colors, colour, colours, shade]
  size: [size, sizes, length]
  gender: [gender, sex]
  content: [pack, pack size, pack of, count, unit count, quantity, pieces, weight, net weight, volume, net content]
counts: {
  one: 1, two: 2, three: 3, four: 4, five: 5, six: 6, seven: 7, eight: 8, nine: 9, ten: 10,
  eleven: 11, twelve: 12, single: 1, dual: 2, twin: 2, duo: 2, double pack: 2, triple: 3, trio: 3,
  quad: 4, dozen: 12,
}
packs_of: [pack of, set of, case of, box of]
bounds: [
  up to, over, under, above, below, about, around, approx*, ca, at least, at most, than, or more,
  or less, or fewer, and up, "& up", plus, max, maximum, min, minimum, spf,
]
