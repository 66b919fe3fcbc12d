"""A network's files, from a folder or from the Hugging Face Hub."""

from contextlib import suppress
from pathlib import Path

from hda_mil.errors import InputError
from hda_mil.system.files import checksum, fingerprint

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"


def find_network(model: str) -> Path:
    """The folder of a model, which is downloaded once if `model` is not a folder itself."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _download(model)
    for name in (CONFIG, PREPROCESSOR):
        if not (folder / name).is_file():
            raise InputError(f"{model}: has no {name}. features.model must be an image model as transformers saves it.")
    if not _weights(folder):
        raise InputError(f"{model}: has no weights in .safetensors files. Others can run code, and are never loaded.")
    return folder.absolute()


def weights_checksum(folder: Path) -> str:
    """The SHA-256 of the file of weights or, where there are several, of their checksums."""
    checksums = list(map(checksum, _weights(folder)))
    return checksums[0] if len(checksums) == 1 else fingerprint(checksums)


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    wanted = [CONFIG, PREPROCESSOR, "model*.safetensors*"]
    with suppress(Exception):  # a model that was fetched before needs no network, and keeps its weights
        folder = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        if all((folder / file).is_file() for file in (CONFIG, PREPROCESSOR, "model.safetensors")):
            return folder
    try:
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # the hub's client and the network beneath it raise a dozen kinds
        raise InputError(
            f"features.model is {name!r}, which is no folder and could not be fetched from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or download the model and name its folder."
        ) from error
