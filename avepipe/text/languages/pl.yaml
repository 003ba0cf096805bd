stemmer: polish
letters: ąćęłńśźż
markers: [dla, ze, oraz, bez, nie, jest]
words: [
  kolor, rozmiar, marka, czarny, biały, czerwony, niebieski, zielony, żółty, szary, brązowy, srebrny,
  skóra, bawełna, wełna, jedwab, drewno, stal, męski, damski, wanilia, mięta, cynamon,
]
negations: [nie, nigdy, żadn*, ani]
without: [bez, wolny od, wolna od, wolne od, oprócz]
lists_without: [wolny od, wolna od, wolne od]
fillers: [dla, do, z, ze, jest, zawiera, dodatku, odpowiedni*, kompatybiln*, pasuje, nadaje, się, certyfikowan*]
partly: [dodan*]
contains: [zawiera]
contrasts: [ale, tylko]
hedges: [prawie]
conjunctions: [i, oraz]
alternatives: [lub, albo, ani]
elsewhere: [dostępn* także, dostępn* również, dostępn* też, także dostępn*, również dostępn*, modelka nosi, model nosi, modelka ma na sobie, model ma na sobie]
fake_before: [sztuczn*, syntetyczn*, ekologiczn*, imitacj*, eko, wegańsk*]
fake_after: [ekologiczn*, syntetyczn*, sztuczn*, wegańsk*]
imitated: [skór*, zamsz*, futr*, wełn*, jedwab*]
affirmatives: [tak, prawda]
negatives: [nie, fałsz]
intensifiers: [bardzo]
sizes: [mały, mała, duży, duża]
made_for: [kompatybiln* z, pasuje do, zamiennik]
meant_for: [do, dla]
fixed_phrases: [zielon* herbat*, czarn* herbat*, herbat* zielon*, herbat* czarn*, czarn* pieprz*, biał* czekolad*]
machines: [odkurzacz*, drukark*, ekspres*, pralk*, telefon*, laptop*, samochod*]
topics:
  absence: [bez, wolny od, wolne od]
  compatibility: [kompatybil*, pasuje, do]
  maker: [marka, producent]
  taste: [smak, zapach]
  material: [materiał*, tkanina]
  colour: [kolor]
  size: [rozmiar]
counts: {dwa: 2, dwie: 2, trzy: 3, cztery: 4, pięć: 5, sześć: 6, dziesięć: 10, dwupak: 2, trójpak: 3, czteropak: 4, sześciopak: 6}
bounds: [do, od, około, ponad, co najmniej]
units:
  length: {m: metr metry metrów metra, cm: centymetr centymetry centymetrów, mm: milimetr milimetry milimetrów, inch: cale cali cala}
  mass: {g: gramy gramów, kg: kilogramy kilogramów kilograma}
  volume: {l: litr litry litrów litra, ml: mililitr mililitry mililitrów}
  time: {hour: godz godzin godziny, day: dni, month: miesięcy miesiące}
  count: {count: szt sztuk sztuki sztuka}
