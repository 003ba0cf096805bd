"""How much of the descriptions the sentence filter skips, and how many values go with that.

python benchmarks/sentences.py TRAIN.jsonl TEST.jsonl
"""

import argparse

import avepipe
from avepipe.extractors.span.sentence_filter import learn_sentence_filter
from avepipe.text.texts import read_texts
from avepipe.text.tokens import find_spans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    args = parser.parse_args()

    sentence_filter = learn_sentence_filter(avepipe.read_labels(args.train))
    words = words_read = values = values_read = 0
    for row in avepipe.read_labels(args.test):
        title, *descriptions = read_texts(row.product)
        whole = [text.tokens for text in (title, *descriptions)]
        read = [title.tokens] + [
            text.tokens[sentence.start : sentence.stop]
            for text in descriptions
            for sentence in sentence_filter.sentences(text)
        ]
        words += sum(map(len, whole))
        words_read += sum(map(len, read))
        for spellings in row.attributes.values():
            values += any(find_spans(tokens, value) for tokens in whole for value in spellings)
            values_read += any(find_spans(tokens, value) for tokens in read for value in spellings)
    print(f"skips {1 - words_read / words:.1%} of the words")
    print(f"loses {1 - values_read / values:.1%} of the stated values")


if __name__ == "__main__":
    main()
