"""The optional dependencies, and how to get them."""

EXTRAS = {
    "deep": ("torch>=2.5", "torchmil>=1.0.2", "transformers>=4.48"),
    "dask": ("distributed>=2024.8",),
}
"""As in pyproject.toml."""


def install_command(extra: str) -> str:
    """It names the libraries, so it works whether hda-mil came from a clone, a wheel or a git URL."""
    return "pip install " + " ".join(f'"{requirement}"' for requirement in EXTRAS[extra])
