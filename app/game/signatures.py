"""The referee's signature on a record: Ed25519, over RFC 8785's canonical JSON.

Receipts are keyed with a salt that the audit reveals, so anyone can make them. This they can't.
"""

from collections.abc import Mapping
from typing import Any

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

ALGORITHM = "Ed25519"
# The checksum is taken after the signature, and each snapshot is signed through its hash.
UNSIGNED = ("signature", "checksum", "snapshots")


def new_private_key() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes_raw()


def public_key(private_key: bytes) -> str:
    return Ed25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw().hex()


def sign(private_key: bytes, record: Mapping[str, Any]) -> dict[str, str]:
    """The record's `signature`."""
    value = Ed25519PrivateKey.from_private_bytes(private_key).sign(_signed_bytes(record))
    return {"algorithm": ALGORITHM, "public_key": public_key(private_key), "value": value.hex()}


def holds(record: Mapping[str, Any]) -> bool:
    """Whether the key that the record names has signed it. Whose key that is, it can't tell."""
    signature = record["signature"]
    key, value = bytes.fromhex(signature["public_key"]), bytes.fromhex(signature["value"])
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(value, _signed_bytes(record))
    except InvalidSignature:
        return False
    # Nothing signs the signature itself, so it may hold nothing else, and has one spelling.
    exact = {"algorithm": ALGORITHM, "public_key": key.hex(), "value": value.hex()}
    return bool(signature == exact)


def _signed_bytes(record: Mapping[str, Any]) -> bytes:
    return rfc8785.dumps({name: value for name, value in record.items() if name not in UNSIGNED})
