# Each header in German, French, Spanish and Portuguese. A 0 stands for the attribute's number.
headers:
  ID: []
  Type: [Typ, Tipo]
  SKU: [Artikelnummer, UGS, REF]
  Name: [Nom, Nombre, Nome]
  Visibility in catalog:
    - Sichtbarkeit im Katalog
    - Visibilité dans le catalogue
    - Visibilidad en el catálogo
    - Visibilidade no catálogo
  Short description:
    [Kurzbeschreibung, Description courte, Descripción corta, Descrição curta, Descrição breve]
  Description: [Beschreibung, Descripción, Descrição]
  Regular price: [Regulärer Preis, Tarif régulier, Precio normal, Preço normal]
  Categories: [Kategorien, Catégories, Categorías, Categorias]
  Tags: [Schlagwörter, Étiquettes, Etiquetas]
  Parent: [Übergeordnetes Produkt, Übergeordnet, Superior, Ascendente]
  Brands: [Marken, Marques, Marcas]
  Attribute 0 name: [Attribut 0 Name, Nom de l'attribut 0, Nombre del atributo 0, Nome do atributo 0]
  Attribute 0 value(s):
    - Attribut 0 Wert(e)
    - Valeur(s) de l'attribut 0
    - Valor(es) del atributo 0
    - Valores do atributo 0
  Attribute 0 visible:
    [Attribut 0 Sichtbar, Attribut 0 visible, Atributo visible 0, Visibilidade do atributo 0]
  Attribute 0 global: [Attribut 0 Global, Atributo global 0]
  Attribute 0 default:
    [Attribut 0 Standard, Attribut 0 par défaut, Atributo por defecto 0, Atributo padrão 0]
brand: [Marke, Marque, Marca]
# WordPress keeps these for itself, so no new global attribute may be named so.
reserved: [
  attachment, author, calendar, cat, category, day, debug, error, exact, feed, hour, m, minute, more,
  name, offset, order, p, page, perm, post, posts, preview, robots, s, search, second, sentence,
  static, tag, taxonomy, term, type, w, year,
]
