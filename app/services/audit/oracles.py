"""An oracle as an auditor sees it: all that decides its rulings, and what rechecks found."""

from pydantic import BaseModel, Field

from app.services.audit import rechecks
from app.services.audit.rechecks import RecheckSummary
from app.services.errors import found
from app.services.referee import Referee
from app.store.tables import StoredOracle


class OracleView(BaseModel):
    id: str
    current: bool
    embedded: bool = Field(default=False, description="The CPU model, which is for practice.")
    models: dict[str, str]
    prompts: dict[str, str]
    sources: list[str]
    rechecks: list[RecheckSummary] = Field(description="What `q20 recheck` found, by model.")


def read(referee: Referee, oracle_id: str) -> OracleView:
    with referee.reading() as tx:
        stored = found(tx.find(StoredOracle, id=oracle_id), "oracle")
        return OracleView(
            id=stored.id,
            current=stored.id == referee.oracle_id,
            rechecks=rechecks.summaries(tx, stored.id),
            **stored.description,
        )
