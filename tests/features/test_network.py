"""A network's features, against transformers called by hand."""

import hashlib
import json
import shutil
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hda_mil
from hda_mil.features.kinds.network import NetworkFeatures
from tests.support import contents, edit

TINY = hda_mil.Recipe().changed(
    *("replicates=1", "source.train=81,82", "source.test=84", "evaluate.methods=set-kernel", "evaluate.kernels=linear"),
    *("bags.size=4", "bags.rates=0.5", "bags.test_rates=0.5", "bags.train=6,6", "bags.test=3,3"),
    *("features.kind=network", "features.precision=float32"),
)
TESTING = "features/replicate-00/testing.npz"
MEAN, DEVIATION = [0.2, 0.4, 0.6], [0.5, 0.3, 0.1]
TRANSFORMER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


@pytest.fixture(scope="module")
def models(deep, tmp_path_factory):
    """Folders of small networks with random weights."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    configs = {
        "dinov2": transformers.Dinov2Config(**TRANSFORMER),
        "vit": transformers.ViTConfig(**TRANSFORMER),
        "resnet": transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1]),
        "bert": transformers.BertConfig(vocab_size=9, **TRANSFORMER),
    }
    for name, config in configs.items():
        transformers.AutoModel.from_config(config).save_pretrained(folder / name)
        (folder / name / "preprocessor_config.json").write_text(
            json.dumps({"image_mean": MEAN, "image_std": DEVIATION})
        )
    return folder


def extracted(scene, run, model, *changes, **options):
    hda_mil.build(scene, run, TINY.changed(f"features.model={model}", *changes))
    hda_mil.extract_features(run, **options)
    return dict(np.load(run / TESTING))


def by_hand(run, model, side, mean=MEAN, deviation=DEVIATION, **options):
    """The test windows' last hidden states, from the exported crops, one at a time."""
    import torch
    import transformers
    from PIL import Image

    [index] = hda_mil.export(run, "crops", run.with_name("crops"))
    network, states = transformers.AutoModel.from_pretrained(model).eval(), []
    for file in pd.read_csv(index).query("set == 'testing'").file:
        crop = np.asarray(Image.open(index.parent / file).resize((side, side), Image.Resampling.BICUBIC))
        pixels = torch.tensor((crop / 255 - mean) / deviation).float().permute(2, 0, 1)
        with torch.no_grad():
            states.append(network(pixels[None], **options).last_hidden_state[0].numpy())
    return np.array(states)


def token_and_mean(states):
    return np.hstack([states[:, 0], states[:, 1:].mean(axis=1)])


def cosines(a, b):
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.mark.parametrize(("name", "window"), [("dinov2", 56), ("vit", 64), ("resnet", 60)])
def test_each_window_is_embedded_alone_with_the_models_own_normalisation(scene, models, tmp_path, name, window):
    stored = extracted(scene, tmp_path / "run", models / name, f"bags.window={window}")
    options = {"interpolate_pos_encoding": True} if name == "vit" else {}
    states = by_hand(tmp_path / "run", models / name, window, **options)
    expected = states.mean(axis=(2, 3)) if name == "resnet" else token_and_mean(states)
    np.testing.assert_allclose(stored["X"], expected, atol=1e-4)
    made_by = json.loads(stored["made_by"].item())
    weights = hashlib.sha256((models / name / "model.safetensors").read_bytes()).hexdigest()
    assert (made_by["weights"], made_by["precision"], made_by["input"]) == (weights, "float32", window)


@pytest.mark.parametrize(("model", "side"), [("facebook/dinov2-small", 56), ("microsoft/resnet-50", 60)])
def test_real_models_agree_with_a_plain_loop(deep, shared, tmp_path, model, side):
    recipe = TINY.changed("source.train=91,92", "source.test=93", "bags.train=2,2", f"features.model={model}")
    hda_mil.build(shared / "walkers", tmp_path / "run", recipe)
    hda_mil.extract_features(tmp_path / "run")
    states = by_hand(tmp_path / "run", model, side, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    expected = token_and_mean(states) if states.ndim == 3 else states.mean(axis=(2, 3))
    assert cosines(np.load(tmp_path / "run" / TESTING)["X"], expected).min() >= 0.9999


def test_bfloat16_is_recorded_and_near_float32(scene, models, tmp_path):
    exact = extracted(scene, tmp_path, models / "dinov2")
    rough = extracted(scene, tmp_path, models / "dinov2", "features.precision=bfloat16")
    assert json.loads(rough["made_by"].item())["precision"] == "bfloat16"
    assert not np.array_equal(rough["X"], exact["X"])
    assert cosines(rough["X"], exact["X"]).mean() >= 0.995


def test_jobs_change_no_byte_and_a_stopped_extraction_goes_on(scene, models, tmp_path, monkeypatch):
    extracted(scene, tmp_path / "whole", models / "dinov2", jobs=2)
    describe, calls = NetworkFeatures.describe, []

    def stopping_once(self, frames):
        calls.append(self)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return describe(self, frames)

    monkeypatch.setattr(NetworkFeatures, "describe", stopping_once)
    with pytest.raises(KeyboardInterrupt):
        extracted(scene, tmp_path / "stopped", models / "dinov2", jobs=1)
    hda_mil.extract_features(tmp_path / "stopped", jobs=1)
    assert len(calls) == 3 + 1  # one task for each camera, and the one that was stopped
    assert contents(tmp_path / "stopped/features") == contents(tmp_path / "whole/features")
    assert not contents(tmp_path / "stopped/cache")


def test_other_weights_make_the_features_stale_and_absent_ones_do_not(scene, models, tmp_path):
    model = shutil.copytree(models / "dinov2", tmp_path / "model")
    extracted(scene, tmp_path / "run", model)
    assert hda_mil.extract_features(tmp_path / "run") == []
    weights = model / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32(3).tobytes())
    with pytest.raises(hda_mil.InputError, match="hda-mil features"):
        hda_mil.evaluate(tmp_path / "run")
    assert len(hda_mil.extract_features(tmp_path / "run")) == 3
    shutil.rmtree(model)
    assert len(hda_mil.evaluate(tmp_path / "run"))


def test_the_report_names_the_features(scene, models, tmp_path):
    hda_mil.run_study(scene, tmp_path, TINY.changed(f"features.model={models / 'dinov2'}"))
    page = (tmp_path / "report.html").read_text("utf-8")
    weights = hashlib.sha256((models / "dinov2/model.safetensors").read_bytes()).hexdigest()
    assert all(words in page for words in ("dinov2 at 56×56 pixels", "float32", weights, "transformers "))
    assert "layout" not in page


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"), "never loaded"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot load this model"),
        (lambda folder: (folder / "preprocessor_config.json").unlink(), "has no preprocessor_config.json"),
        (lambda folder: edit(folder / "config.json", '"dinov2"', '"from-its-own-code"'), "cannot load this model"),
        (lambda folder: edit(folder / "config.json", '"hidden_size": 16', '"hidden_size": 32'), "cannot load"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(scene, models, tmp_path, refused, damage, message):
    damage(shutil.copytree(models / "dinov2", tmp_path / "model"))
    hda_mil.build(scene, tmp_path / "run", TINY.changed(f"features.model={tmp_path / 'model'}"))
    assert message in refused("features", tmp_path / "run")


def test_a_model_of_text_and_an_input_of_part_patches_are_refused(scene, models, tmp_path):
    with pytest.raises(hda_mil.InputError, match="not a model of pictures"):
        extracted(scene, tmp_path, models / "bert")
    with pytest.raises(hda_mil.InputError, match="such as 56"):
        extracted(scene, tmp_path, models / "dinov2", "features.input=60")


def test_without_a_network_there_is_one_message(deep, scene, tmp_path, monkeypatch):
    hda_mil.build(scene, tmp_path / "run", TINY)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # and never listens
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        command = [sys.executable, "-m", "hda_mil", "features", tmp_path / "run"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "could not be fetched" in result.stderr


def test_without_the_extra_the_install_command_is_given(scene, tmp_path, monkeypatch, refused):
    monkeypatch.setattr("hda_mil.system.deep.find_spec", lambda name: None)
    hda_mil.build(scene, tmp_path, TINY)
    assert 'pip install ".[deep]"' in refused("features", tmp_path)


def test_a_study_without_networks_imports_no_torch(scene, tmp_path):
    (tmp_path / "recipe.toml").write_text(TINY.changed("features.kind=channels").render())
    script = (
        "import sys, hda_mil; hda_mil.run_study(*sys.argv[1:3], hda_mil.Recipe.load(sys.argv[3])); "
        "print({'torch', 'transformers', 'torchmil'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, scene, tmp_path / "run", tmp_path / "recipe.toml"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_neural_method_without_the_extra_is_refused_before_anything_is_built(scene, tmp_path, monkeypatch, refused):
    monkeypatch.setattr("hda_mil.system.deep.find_spec", lambda name: None)
    assert 'pip install ".[deep]"' in refused(
        "run", scene, "--out", tmp_path / "run", "--set", "evaluate.methods=abmil"
    )
    assert not (tmp_path / "run").exists()


def test_a_model_predicts_only_with_the_weights_that_it_was_trained_with(scene, models, tmp_path):
    network = shutil.copytree(models / "dinov2", tmp_path / "network")
    extracted(scene, tmp_path / "run", network, "bags.stride=200")
    model, video = hda_mil.train(tmp_path / "run", "set-kernel"), next(scene.rglob("camera84.seq"))
    assert hda_mil.predict(model, video, tmp_path / "out").table().probability.nunique() > 1
    shutil.copy(models / "vit/model.safetensors", network)
    with pytest.raises(hda_mil.InputError, match="was trained with weights"):
        hda_mil.predict(model, video, tmp_path / "out")
