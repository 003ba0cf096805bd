"""A language model as an `Extractor`. Only what the text or a list holds is taken from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from avepipe.config import Llm
from avepipe.core.labels import Labelled
from avepipe.core.names import name_key
from avepipe.core.products import Failed, Product, Value, select_values
from avepipe.core.steps import log
from avepipe.errors import InputError, some_of
from avepipe.extractors.llm.client import NOT_SENT, Reply, ask
from avepipe.extractors.llm.prompt import key_of, request_for
from avepipe.extractors.phrases import PhraseMatcher
from avepipe.schema.categories import Categories
from avepipe.schema.rules import Rules
from avepipe.schema.schema import Schema
from avepipe.schema.spellings import Spellings
from avepipe.text.keys import value_key
from avepipe.text.texts import read_texts
from avepipe.text.tokens import find_spans, stands_free
from avepipe.text.vetting import vetted

DROPPED = "answers dropped, since the text denies them, or neither it nor a list holds them"


class LlmExtractor:
    def __init__(
        self,
        settings: Llm,
        schema: Schema,
        attributes: Mapping[str, Sequence[str]],
        examples: Sequence[Labelled] = (),
    ) -> None:
        self.settings = settings
        self.attributes = attributes
        self.version = settings.name or ""
        self.rules = Rules(schema, Spellings())
        self.losses = Counter[str]()
        self.categories = Categories(attributes)
        self._matcher = PhraseMatcher(self.rules, attributes)
        self._examples = defaultdict(list)
        for row in examples:
            if row.checked and not row.by_seller:
                self._examples[self.categories.find(row.product.category)].append(row)

    def extract(self, products: Sequence[Product]) -> list[list[Value]]:
        read = list(map(self.categories.read, products))
        asked = [
            product for product in dict.fromkeys(read) if self.attributes.get(product.category)
        ]
        examples = self._nearest_examples(asked)
        requests = [
            request_for(
                p,
                {n: self.rules.of(p.category, n) for n in self.attributes[p.category]},
                examples.get(p, []),
            )
            for p in asked
        ]
        by_product = dict(
            zip(asked, map(self._values, asked, ask(self.settings, requests)), strict=True)
        )
        losses = some_of(f"{count:,} {what}" for what, count in self.losses.most_common())
        failures = [values.reason for values in by_product.values() if isinstance(values, Failed)]
        usable = len(by_product) - len(failures)
        if len(failures) > 1 and (not usable or failures.count(NOT_SENT) > usable):
            raise InputError(
                f"{self.version} gave {usable or 'no'} usable replies: {losses}. Check "
                "`llm.max_tokens` and `llm.options`, or try another model."
            )
        if losses:
            log.warning(f"Of what {self.version} gave: {losses}.")
        return [by_product.get(product, []) for product in read]

    def _nearest_examples(self, products: Sequence[Product]) -> dict[Product, list[Labelled]]:
        """For each product, the checked rows that are most like it. The nearest comes last."""
        from avepipe.extractors.tfidf import features_of, learn_vocabulary

        nearest = {}
        for category, rows in self._examples.items():
            vocabulary = learn_vocabulary(hashes := [features_of(row.product) for row in rows])
            known = vocabulary.vectors(hashes)
            for product in (product for product in products if product.category == category):
                likeness = (known @ vocabulary.vectors([features_of(product)]).T).toarray()[:, 0]
                others = (rows[n] for n in np.argsort(-likeness, kind="stable"))
                best = [row for row in others if row.product.title != product.title]
                nearest[product] = best[: self.settings.examples][::-1]
        return nearest

    def _values(self, product: Product, reply: Reply) -> list[Value]:
        if (answers := reply.answers) is None:
            failure = reply.failure or "invalid JSON"
            self.losses[f"replies {failure}"] += 1
            return Failed(failure)
        names = {name_key(key_of(name)): name for name in self.attributes[product.category]}
        values = []
        for key, reply_value in answers.items():
            listed = reply_value if isinstance(reply_value, list) else [reply_value]
            for place, answer in enumerate(item for item in listed if item not in (None, "")):
                name = names.get(name_key(key))
                score = 1 / (1 + place / 10)
                if value := name and next(self._as_values(product, name, str(answer)), None):
                    form = self.rules.normalize(product.category, value.attribute, value.value)
                    values.append(value._replace(score=score, normalized=form))
                else:
                    self.losses[DROPPED] += 1
        return select_values(values)

    def _as_values(self, product: Product, name: str, answer: str) -> Iterator[Value]:
        """The answer as vetted values, in the text's own spelling if it has one."""
        category = product.category
        rule = self.rules.of(product.category, name)
        if entry := rule.is_listed and self.rules.normalize(category, name, answer):
            if (name, value_key(entry)) in self._matcher.ruled_out(product):
                return
            mentions = [value for value in self._matcher.values(product) if value.attribute == name]
            answers = [self.rules.answer(category, name, value.value) for value in mentions]
            yield from (
                value
                for value, mentioned in zip(mentions, answers, strict=True)
                if mentioned == entry
            )
            if not (rule.yes_no and self._says_otherwise(product, name, entry)):
                yield Value(name, entry, None, None, None, 1.0)
        if not rule.is_closed:
            for text in read_texts(product):
                spans = (s for s in find_spans(text.tokens, answer) if stands_free(text.words, s))
                values = filter(None, (text.value(name, *span, 1.0) for span in spans))
                yield from vetted(product, list(values), self.rules.spellings.knows)

    def _says_otherwise(self, product: Product, name: str, entry: str) -> bool:
        return any(
            self.rules.normalize(product.category, name, mention.value) not in (entry, None)
            for mention in self._matcher.mentions(product)
            if mention.attribute == name and not mention.is_denied
        )
