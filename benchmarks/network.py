"""The whole `features` stage with a network, against a plain float32 loop over crops that are already in memory."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import hda_mil
from benchmarks.timing import Line, seconds

MODEL = "facebook/dinov2-small"
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def lines(shared: Path, scratch: Path) -> Iterator[Line]:
    run = scratch / "run"
    changes = ["replicates=1", "bags.rates=0.5", "bags.train=50,50", "features.kind=network"]
    hda_mil.build(shared / "walkers", run, hda_mil.Recipe.load(shared / "walkers/walkers.toml", changes))
    ours = seconds(partial(hda_mil.extract_features, run), 2, partial(shutil.rmtree, run / "features", True))

    [index] = hda_mil.export(run, "crops", scratch / "crops")
    rows = pd.read_csv(index)
    files = list(rows.file.unique())
    crops = [np.asarray(Image.open(index.parent / file)) for file in files]
    vectors: list[np.ndarray] = []
    theirs = seconds(partial(_plain_loop, _load_model(), crops, vectors), 2, vectors.clear)

    stored = np.load(run / "features/replicate-00/testing.npz")
    expected = np.concatenate(vectors)[[files.index(file) for file in rows.file[rows.set == "testing"]]]
    lengths = np.linalg.norm(stored["X"], axis=1) * np.linalg.norm(expected, axis=1)
    cosine = np.mean((stored["X"] * expected).sum(axis=1) / lengths)
    precision = json.loads(stored["made_by"].item())["precision"]
    work = f"`features` with DINOv2 in {precision}, {len(crops)} windows"
    target = 1 / 2.5 if precision == "bfloat16" else 1
    yield Line(work, f"a plain float32 loop, batches of 128; mean cosine {cosine:.4f}", ours, theirs, target)


def _load_model():
    from transformers import AutoModel

    return AutoModel.from_pretrained(MODEL).eval()


def _plain_loop(model, crops: list[np.ndarray], vectors: list[np.ndarray]) -> None:
    import torch

    for start in range(0, len(crops), 128):
        batch = [
            Image.fromarray(crop).resize((56, 56), Image.Resampling.BICUBIC) for crop in crops[start : start + 128]
        ]
        pixels = torch.from_numpy((np.array(batch) / 255 - MEAN) / DEVIATION).float().permute(0, 3, 1, 2)
        with torch.inference_mode():
            hidden = model(pixel_values=pixels).last_hidden_state
        vectors.append(torch.cat([hidden[:, 0], hidden[:, 1:].mean(dim=1)], dim=1).numpy())
