"""TLS for the proxy: whom the host trusts, and a trial's own certificate authority.

To add a key to an HTTPS request, the proxy has to end the command's TLS itself. It signs with an
authority that only the trial's sandboxes trust, and whose private key never leaves this process.
"""

import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from sandbox import addresses


def verifying_context() -> ssl.SSLContext:
    """Trusts what this machine does, which SSL_CERT_FILE can change."""
    return _trusting(ssl.get_default_verify_paths().cafile or certifi.where())


def trusted_pem() -> str:
    """The same certificates, without whatever else their file may hold."""
    return _as_pem(verifying_context())


@cache
def _trusting(file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=file)


@cache
def _as_pem(context: ssl.SSLContext) -> str:
    return "".join(map(ssl.DER_cert_to_PEM_cert, context.get_ca_certs(binary_form=True)))


class Authority:
    def __init__(self, name: str = "least-privilege-harness proxy") -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.pem = self._signed(
            self._name, self._key, x509.BasicConstraints(True, 0), signs_certificates
        ).decode()
        self._contexts: dict[str, ssl.SSLContext] = {}

    def context_for(self, name: str) -> ssl.SSLContext:
        """A server's context, with a certificate for this name or address."""
        if name not in self._contexts:
            key, address = ec.generate_private_key(ec.SECP256R1()), addresses.literal(name)
            names = x509.SubjectAlternativeName([x509.IPAddress(address) if address else x509.DNSName(name)])
            usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
            subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            with tempfile.TemporaryDirectory() as folder:  # `ssl` loads keys only from files
                private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
                (file := Path(folder, "pem")).write_bytes(private + self._signed(subject, key, names, usage))
                context.load_cert_chain(file)
            self._contexts[name] = context
        return self._contexts[name]

    def _signed(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, *extensions: x509.ExtensionType
    ) -> bytes:
        now, public = datetime.now(UTC), key.public_key()
        builder = x509.CertificateBuilder(
            self._name, subject, public, x509.random_serial_number(), now - timedelta(1), now + timedelta(90)
        )
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        for extension in (*extensions, x509.SubjectKeyIdentifier.from_public_key(public), issuer):
            builder = builder.add_extension(
                extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage)
            )
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)
