"""A key that the proxy adds to requests, and its removal from what a server sends back."""

from base64 import b64encode

from sandbox.quoting import quoted_forms


class Key:
    def __init__(
        self, secret: str, header: str = "Authorization", scheme: str | None = None, user: str | None = None
    ) -> None:
        """With a `user`, the secret is sent as that user's password."""
        sent = b64encode(f"{user}:{secret}".encode()).decode() if user else secret
        scheme = scheme or ("Basic" if user else "Bearer" if header.lower() == "authorization" else None)
        self.header = header.encode(), (f"{scheme} {sent}" if scheme else sent).encode()
        forms = {form.encode() for text in (secret, sent) for form in quoted_forms(text)}
        self._forms = sorted(forms, key=len, reverse=True)

    def masked(self, data: bytes) -> bytes:
        """Puts as many stars in the key's place, so that a Content-Length stays true."""
        for form in self._forms:
            data = data.replace(form, b"*" * len(form))
        return data

    def split_masked(self, data: bytes) -> tuple[bytes, bytes]:
        """Masks a part of a stream. Returns what may be passed on, and an end that may be the key's start."""
        data = self.masked(data)
        for start in range(max(len(data) - len(self._forms[0]), 0), len(data)):
            if any(form.startswith(data[start:]) for form in self._forms):
                return data[:start], data[start:]
        return data, b""
