"""Times hamcod-embed beside another implementation, and compares their tokens and vectors.

pip install model2vec onnxruntime 'tokenizers<1' && python bench/encoder.py ROWS

A transformer runs beside ONNX Runtime's 8-bit model, and the reference is its 32-bit model. A static
model runs beside model2vec, which is also the reference.

ROWS is a JSON Lines file, optionally gzipped, whose rows have a `title` or a `description`.
"""

import argparse
import gzip
import itertools
import json
import os
import shlex
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download, snapshot_download
from tokenizers import Tokenizer

MODEL_FILES = ["*config.json", "modules.json", "tokenizer.json", "model.safetensors"]
ONNX_BATCH_SIZES = [8, 32]
MAX_STATIC_TOKENS = 8192


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--onnx-model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--text-count", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument(
        "--encode-command", default="cargo run -q --release -p hamcod-embed --example encode --"
    )
    return parser.parse_args()


def read_texts(path, text_count):
    """Returns the texts of `text_count` evenly spaced rows."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    rows = rows[:: max(1, len(rows) // text_count)][:text_count]
    return [". ".join(filter(None, [row.get("title"), row.get("description")])) for row in rows]


def run_hamcod(arguments, model_directory, texts):
    """Returns the `encode` example's tokens, vectors and texts per second."""
    with tempfile.TemporaryDirectory() as directory:
        texts_path, output_path = Path(directory, "texts.jsonl"), Path(directory, "output.json")
        texts_path.write_text("".join(json.dumps(text) + "\n" for text in texts))
        command = shlex.split(arguments.encode_command)
        subprocess.run(
            [*command, model_directory, directory, texts_path, output_path],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return json.loads(output_path.read_text())


def open_session(arguments, file_name):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    return onnxruntime.InferenceSession(hf_hub_download(arguments.onnx_model, file_name), options)


def run_onnx(session, tokenizer, texts, batch_size):
    """Returns the mean-pooled vectors and texts per second. Batches are sorted by token count."""
    start = time.perf_counter()
    tokens = [encoding.ids for encoding in tokenizer.encode_batch(texts)]
    order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
    vectors = {}
    for offset in range(0, len(order), batch_size):
        batch = order[offset : offset + batch_size]
        columns = itertools.zip_longest(*(tokens[index] for index in batch), fillvalue=-1)
        ids = numpy.array(list(columns)).T
        mask = (ids >= 0).astype(numpy.int64)
        inputs = {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": 0 * mask}
        states = session.run(None, inputs)[0]
        vectors.update(zip(batch, numpy.einsum("btd,bt->bd", states, mask.astype(states.dtype))))
    speed = len(texts) / (time.perf_counter() - start)
    return [vectors[index] for index in range(len(texts))], speed


def compute_cosines(left, right):
    left, right = numpy.array(left, dtype=float), numpy.array(right, dtype=float)
    norms = numpy.linalg.norm(left, axis=1) * numpy.linalg.norm(right, axis=1)
    # Two zero vectors agree, and one alone does not.
    fallback = (left == right).all(axis=1).astype(float)
    return numpy.divide((left * right).sum(axis=1), norms, out=fallback, where=norms > 0)


def load_transformer_peers(arguments, model_directory, texts):
    """Returns a function that runs each peer, the reference tokens and the reference vectors."""
    sentence_config = json.loads((model_directory / "sentence_bert_config.json").read_text())
    tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(sentence_config["max_seq_length"])
    session = open_session(arguments, "onnx/model_quantized.onnx")
    peers = {
        f"ONNX Runtime, 8-bit, batches of {size}": partial(run_onnx, session, tokenizer, texts, size)
        for size in ONNX_BATCH_SIZES
    }
    vectors, _ = run_onnx(open_session(arguments, "onnx/model.onnx"), tokenizer, texts, 8)
    return peers, [encoding.ids for encoding in tokenizer.encode_batch(texts)], vectors


def load_static_peers(model_directory, texts):
    """Like `load_transformer_peers`, for a static model."""
    from model2vec import StaticModel

    model = StaticModel.from_pretrained(model_directory, max_length=MAX_STATIC_TOKENS)

    def run_model2vec():
        start = time.perf_counter()
        return model.encode(texts), len(texts) / (time.perf_counter() - start)

    return {"model2vec": run_model2vec}, model.tokenize(texts), model.encode(texts)


def main():
    arguments = parse_arguments()
    os.environ["RAYON_NUM_THREADS"] = str(arguments.threads)
    texts = read_texts(arguments.rows, arguments.text_count)
    model_directory = Path(snapshot_download(arguments.model, allow_patterns=MODEL_FILES))
    if json.loads((model_directory / "config.json").read_text())["model_type"] == "model2vec":
        peers, tokens, vectors = load_static_peers(model_directory, texts)
    else:
        peers, tokens, vectors = load_transformer_peers(arguments, model_directory, texts)

    # Rounds alternate between the encoders, so that a change in load affects all of them.
    runs = {name: [] for name in ["hamcod-embed", *peers]}
    for _ in range(arguments.rounds):
        output = run_hamcod(arguments, model_directory, texts)
        runs["hamcod-embed"].append((output["vectors"], output["texts_per_second"]))
        for name, run_peer in peers.items():
            runs[name].append(run_peer())

    token_pairs = zip(output["tokens"], tokens, strict=True)
    mismatch_count = sum(actual != expected for actual, expected in token_pairs)
    print(f"{len(texts)} texts, {mismatch_count} tokenized differently, {arguments.threads} threads")
    print(f"{'':36}{'texts/s':>8}{'mean cosine':>13}{'min cosine':>12}")
    for name, results in runs.items():
        cosines = compute_cosines(results[0][0], vectors)
        median_speed = numpy.median([speed for _, speed in results])
        print(f"{name:36}{median_speed:8.0f}{cosines.mean():13.6f}{cosines.min():12.6f}")


if __name__ == "__main__":
    main()
