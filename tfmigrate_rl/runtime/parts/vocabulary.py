"""Texts as rows of word numbers."""

from __future__ import annotations

import collections
import pickle
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf


def _words_of(texts: Any) -> Iterator[list[str]]:
    """Capitals part words too."""
    return (re.findall(r"[A-Z]{2,}(?![a-z])|[A-Z][a-z]+(?=[A-Z])|['\w-]+", text) for text in texts)


class Vocabulary:
    """Numbers words from 1 on. Once it is frozen, a new word is 0."""

    def __init__(self) -> None:
        self._mapping, self._reverse_mapping = {"<UNK>": 0}, ["<UNK>"]
        self._freq: dict[Any, int] = collections.defaultdict(int)
        self._freeze = False

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Any) -> int:
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] += count

    def trim(self, min_frequency: int) -> None:
        """Keep the words that were seen more often than that, with the commonest first."""
        kept = sorted((-count, word) for word, count in self._freq.items() if count > min_frequency)
        self._freq = {word: -negated for negated, word in kept}
        self._reverse_mapping[1:] = self._freq
        self._mapping = {word: number for number, word in enumerate(self._reverse_mapping)}

    def reverse(self, class_id: int) -> Any:
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: Any = None,
        tokenizer_fn: Any = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_, self._tokenizer = vocabulary or Vocabulary(), tokenizer_fn or _words_of

    def fit(self, raw_documents: Any, unused_y: Any = None) -> VocabularyProcessor:
        for word in (word for words in self._tokenizer(raw_documents) for word in words):
            self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Any, unused_y: Any = None) -> Iterator[Any]:
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self, raw_documents: Any) -> Iterator[Any]:
        length = self.max_document_length
        for words in self._tokenizer(raw_documents):
            numbers = [self.vocabulary_.get(word) for word in list(words)[:length]]
            yield np.array(numbers + [0] * (length - len(numbers)), np.int64)

    def reverse(self, documents: Any) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, numbers)) for numbers in documents)

    def save(self, filename: str) -> None:
        with tf.io.gfile.GFile(filename, "wb") as file:
            pickle.dump(self, file)

    @staticmethod
    def restore(filename: str) -> Any:
        """It also reads the files that TF1 wrote."""
        with tf.io.gfile.GFile(filename, "rb") as file:
            return _VocabularyReader(file).load()


class _VocabularyReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith("tensorflow.contrib."):
            return super().find_class(module, name)
        classes = {"VocabularyProcessor": VocabularyProcessor, "CategoricalVocabulary": Vocabulary}
        return _words_of if name == "tokenizer" else classes[name]
