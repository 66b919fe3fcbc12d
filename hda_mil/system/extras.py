"""The optional dependencies, and how to get them."""

EXTRAS = {
    "deep": ("torch>=2.5", "torchmil>=1.0.2", "transformers>=4.48"),
    "dask": ("distributed>=2024.8",),
}
"""As in pyproject.toml."""


def how_to_install(extra: str) -> str:
    """The second command is for hda-mil from a wheel or a git URL."""
    libraries = " ".join(f'"{requirement}"' for requirement in EXTRAS[extra])
    return f'Run `pip install ".[{extra}]"` in the clone or, without one, `pip install {libraries}`.'
