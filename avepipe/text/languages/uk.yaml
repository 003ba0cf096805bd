# Snowball has no Ukrainian. Russian's stemmer takes most of its endings off too.
stemmer: russian
letters: іїєґ
markers: [і, та, з, із, зі, або]
words: [
  колір, розмір, чорний, білий, червоний, синій, зелений, жовтий, сірий, коричневий, шкіра, бавовна,
  вовна, шовк, чоловічий, жіночий, ваніль, кориця,
]
negations: [не, ні, ніколи, немає]
without: [без, крім, окрім]
fillers: [для, з, із, зі, містить, підходить, сумісн*, є, додавання, доданого, натуральн*]
partly: [додан*]
excluded: [не вход*, продається окремо]
contains: [містить]
contrasts: [але, лише]
hedges: [майже]
conjunctions: [і, й, та]
alternatives: [або, чи, ні]
elsewhere: [також доступн*, також є, є також, також в наявності, доступн* також]
fake_before: [штучн*, імітація, під, еко, синтетичн*]
fake_after: [штучн*, синтетичн*]
imitated: [шкір*, замш*, хутр*, вовн*, шовк*]
affirmatives: [так]
negatives: [ні, немає]
intensifiers: [дуже]
sizes: [малий, великий]
made_for: [сумісн* з, підходить для]
meant_for: [для]
fixed_phrases: [чорн* чай, чай чорн*, чорн* перець, біл* шоколад*]
topics:
  absence: [не містить]
  compatibility: [сумісн*]
  maker: [виробник]
  product: [серія]
  taste: [смак]
  material: [матеріал*, тканина, склад]
  colour: [колір]
  size: [розмір]
counts: {дві: 2, чотири: 4, шість: 6}
packs_of: [набір з, набір із]
bounds: [від, близько, понад]
units:
  length: {cm: сантиметри сантиметрів, m: метри метрів, mm: міліметрів, inch: дюймів}
  mass: {g: грам грами грамів, kg: кілограм кілограми кілограмів}
  volume: {ml: мілілітрів, l: літр літри літра літрів}
  time: {minute: хв хвилин, hour: годин, month: місяців, year: років}
