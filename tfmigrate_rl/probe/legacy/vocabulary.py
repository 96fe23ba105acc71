"""`contrib.learn.preprocessing.VocabularyProcessor`, which moved nowhere."""

import collections
import pickle
import re
from typing import Any, Dict, Iterator, List

import numpy as np

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w-]+")


class _Numbers:
    def __init__(self, words: List[Any]) -> None:
        self._reverse_mapping = ["<UNK>", *words]
        self._mapping = {word: at for at, word in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def get(self, category: Any) -> int:
        return self._mapping.get(category, 0)

    def reverse(self, class_id: int) -> Any:
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """It has no vocabulary until it is fitted, so that any other use fails and is not judged."""

    def __init__(
        self, max_document_length: int, min_frequency: int = 0, *, tokenizer_fn: Any = None
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self._tokenizer = tokenizer_fn

    def _split(self, texts: Any) -> Any:
        return self._tokenizer(texts) if self._tokenizer else map(_WORD.findall, texts)

    def fit(self, raw_documents: Any) -> "VocabularyProcessor":
        counts: Dict[Any, int] = collections.Counter(
            word for words in self._split(raw_documents) for word in words if word != "<UNK>"
        )
        words = [word for word in counts if counts[word] > self.min_frequency]
        if self.min_frequency > 0:
            words.sort(key=lambda word: (-counts[word], word))
        vars(self).setdefault("vocabulary_", _Numbers(words))
        return self

    def transform(self, raw_documents: Any) -> Iterator[Any]:
        for words in self._split(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for at, word in zip(range(len(row)), words):
                row[at] = vars(self)["vocabulary_"].get(word)
            yield row

    def fit_transform(self, raw_documents: Any) -> Iterator[Any]:
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Any) -> Iterator[str]:
        return (" ".join(map(vars(self)["vocabulary_"].reverse, row)) for row in documents)

    def save(self, filename: str) -> None:
        with open(filename, "wb") as file:
            pickle.dump(self, file)

    @staticmethod
    def restore(filename: str) -> Any:
        with open(filename, "rb") as file:
            return pickle.load(file)
