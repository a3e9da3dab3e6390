"""The referee's one signing key."""

from pydantic import BaseModel, Field

from app.game import signatures
from app.services.referee import Referee
from app.store.tables import SigningKey
from app.store.transaction import Transaction


class PublicKey(BaseModel):
    algorithm: str = Field(examples=[signatures.ALGORITHM])
    public_key: str = Field(description="Its 32 bytes, in hex.")


class Signature(PublicKey):
    value: str = Field(
        description="In hex. It signs the record's canonical JSON (RFC 8785), without "
        "`signature`, `checksum` and `snapshots`."
    )


def install_key(tx: Transaction) -> None:
    """The first process to start makes it."""
    key = SigningKey(algorithm=signatures.ALGORITHM, private_key=signatures.new_private_key())
    tx.add_if_new(key)


def public_key(referee: Referee) -> PublicKey:
    key = signatures.public_key(_private_key(referee))
    return PublicKey(algorithm=signatures.ALGORITHM, public_key=key)


def sign(referee: Referee, record: BaseModel) -> Signature:
    return Signature(**signatures.sign(_private_key(referee), record.model_dump(mode="json")))


def _private_key(referee: Referee) -> bytes:
    """Read each time, since `q20 db copy` may bring another while this process runs."""
    with referee.db.transaction(write=False) as tx:
        return tx.one(SigningKey, algorithm=signatures.ALGORITHM).private_key
