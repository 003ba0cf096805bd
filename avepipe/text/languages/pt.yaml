stemmer: portuguese
letters: ãõ
markers: [com, em, da, uma, sem, não]
words: [
  cor, tamanho, preto, branco, vermelho, azul, verde, amarelo, cinza, marrom, prata, couro, algodão,
  madeira, aço, masculino, feminino, avelã, baunilha, canela,
]
harmless: ["no"]
negations: [não, nao, nunca, nenhum, nenhuma, nem]
ambiguous: [sem]
without: [sem, livre de, isento de, isenta de, exceto]
lists_without: [livre de, isento de, isenta de]
fillers: [de, um, uma, é, para, com, adequad*, indicad*, compatível, certificad*, contém, inclui, adição, traços]
partly: [adicionad*]
excluded: [não inclu*]
contains: [contém, com]
avoided: [glúten, lactose, leite, ovo, soja, açúcar]
contrasts: [mas, só]
hedges: [quase]
limits: [até]
conjunctions: [e]
alternatives: [ou, nem]
elsewhere: [também disponível, disponível também, também em, modelo veste, modelo usa]
fake_before: [imitação, imitação de, efeito, falso, falsa]
fake_after: [sintétic*, artificial*, ecológic*, vegan*]
imitated: [couro, pele, camurça, lã, seda]
affirmatives: [sim, verdadeiro]
negatives: [não, nao, falso]
intensifiers: [muito]
sizes: [pequeno, pequena, grande]
made_for: [compatível com, substitui]
meant_for: [para]
fixed_phrases: [chá verde, chá preto, chocolate branco, vinho branco, luz azul, frutas vermelhas]
machines: [aspirador*, impressora*, cafeteira*, máquina*, celular*, telemóve*, notebook*, carro*]
misnomers: {leite: [leite de coco, leite de amêndoa*, leite de soja]}
topics:
  absence: [sem, livre de]
  material: [tecido*]
  colour: [cor]
  size: [tamanho]
counts: {dois: 2, duas: 2, três: 3, quatro: 4, sete: 7, oito: 8, nove: 9, dez: 10, doze: 12, dúzia: 12}
packs_of: [kit com, pacote com, caixa com, conjunto de]
bounds: [até, mais de, cerca de, pelo menos]
units:
  length: {km: quilômetro(s) quilómetro(s), inch: polegada(s)}
  mass: {g: grama(s), kg: quilo(s) quilograma(s), mg: miligrama(s)}
  time: {day: dias, year: ano(s)}
  count: {count: unidade und peça(s)}
