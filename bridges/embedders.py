"""Local models that turn text into vectors."""

import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..protocol.embedder import Embedder
from ..protocol.errors import HardwonError, lacks_extra
from ..protocol.settings import Settings

_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MOST_TOKENS = 128
_OLLAMA_LIMIT_S = 4


def _library(name: str) -> Any:
    try:
        return __import__(name)
    except ImportError:
        raise lacks_extra("Search by meaning", "semantic") from None


def open_embedder(settings: Settings, home: Path) -> Embedder:
    _library("numpy")
    if settings.semantic == "ollama":
        return Ollama(settings.semantic_model, settings.ollama_port)
    return Onnx(settings.semantic_model, home / "models" / settings.semantic_model)


def download(model: str, home: Path) -> None:
    hub = _library("huggingface_hub")
    try:
        for file in _FILES:
            hub.hf_hub_download(model, file, local_dir=home / "models" / model)
    except Exception as error:  # The hub's client has many kinds, from two libraries.
        raise HardwonError(f"{model} could not be downloaded: {error}") from None


class Onnx:
    """A sentence transformer, as the mean of its tokens."""

    def __init__(self, name: str, folder: Path) -> None:
        tokenizer, model = (folder / file for file in _FILES)
        if not model.exists():
            raise HardwonError(f"{model} is missing. Run `hardwon semantic on`.")
        runtime = _library("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        self.name = name
        self._session = runtime.InferenceSession(str(model), options)
        self._tokenizer = _library("tokenizers").Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        for text in texts:
            tokens = self._tokenizer.encode(text)
            given = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            inputs = {each.name: [given[each.name]] for each in self._session.get_inputs()}
            vectors.append(self._session.run(None, inputs)[0][0].mean(axis=0).tolist())
        return vectors


class _Embeddings(msgspec.Struct):
    embeddings: list[list[float]]


class Ollama:
    def __init__(self, model: str, port: int) -> None:
        self.name, self._model = f"ollama:{model}", model
        self._url = f"http://127.0.0.1:{port}/api/embed"

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        body = msgspec.json.encode({"model": self._model, "input": texts})
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=_OLLAMA_LIMIT_S) as reply:
                return msgspec.json.decode(reply.read(), type=_Embeddings).embeddings
        except (OSError, msgspec.DecodeError) as error:
            raise HardwonError(f"Ollama does not answer at {self._url}: {error}") from None
