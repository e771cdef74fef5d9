"""The part of `cryptography` that pdfminer uses, on pure Python: a sandbox may not be able to load it.

Many PDFs are encrypted only to forbid copying or printing, and open with an empty password.
"""

import sys
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace

import pyaes


class _Cipher:
    """AES in CBC mode, with no padding."""

    def __init__(self, key: bytes, iv: bytes, backend: None = None) -> None:
        self._aes = pyaes.AESModeOfOperationCBC(key, iv)

    def encryptor(self) -> "_Cipher":
        self._convert = self._aes.encrypt
        return self

    def decryptor(self) -> "_Cipher":
        self._convert = self._aes.decrypt
        return self

    def update(self, data: bytes) -> bytes:
        return b"".join(self._convert(data[end - 16 : end]) for end in range(16, len(data) + 1, 16))

    def finalize(self) -> bytes:
        return b""


def install() -> None:
    """Call before importing pdfminer. It does nothing where the real library is there."""
    if "cryptography" in sys.modules or find_spec("cryptography"):
        return
    module = ModuleType("cryptography")
    vars(module).update(
        Cipher=_Cipher,
        algorithms=SimpleNamespace(AES=bytes),
        modes=SimpleNamespace(CBC=bytes),
        default_backend=lambda: None,
    )
    for name in ("", ".hazmat.backends", ".hazmat.primitives.ciphers"):
        sys.modules[f"cryptography{name}"] = module
