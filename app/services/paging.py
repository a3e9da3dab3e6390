"""Lists, paged by cursor, newest first."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field

from app.services.errors import Invalid
from app.services.limits import MAX_PAGE_SIZE, PAGE_SIZE
from app.store import queries
from app.store.transaction import R, Transaction

Item = TypeVar("Item")

_STAMP = "%Y%m%d%H%M%S%f"


class BadCursor(Invalid):
    def __init__(self) -> None:
        super().__init__("cursor: send the `next` of an earlier page, unchanged")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(default=None, description="Send as `cursor` for the next page.")
    total: int | None = Field(
        default=None, description="On all pages; only for a search.", exclude_if=lambda n: n is None
    )


@dataclass(frozen=True)
class Window:
    cursor: Annotated[str | None, Field(description="The `next` of the page before.")] = None
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = PAGE_SIZE


def paged(
    tx: Transaction,
    model: type[R],
    window: Window,
    view: Callable[[R], Item],
    *where: queries.Condition,
) -> Page[Item]:
    rows = queries.page(tx, model, _position(window.cursor), window.limit + 1, *where)
    page: Page[Item] = Page(items=[view(row) for row in rows[: window.limit]])
    if len(rows) > window.limit:
        last: Any = rows[window.limit - 1]
        page.next = f"{last.created_at:{_STAMP}}.{last.id}"
    return page


def in_order(
    tx: Transaction, model: type[R], ids: list[str], window: Window
) -> tuple[list[R], str | None]:
    """A page of the rows that a search has put in order, and the cursor of the next."""
    if window.cursor and window.cursor not in ids:
        raise Invalid("cursor: send the `next` of an earlier page of this search, unchanged")
    start = ids.index(window.cursor) + 1 if window.cursor else 0
    shown = ids[start : start + window.limit]
    rows = {vars(row)["id"]: row for row in tx.among(model, "id", shown)}
    return [rows[each] for each in shown], shown[-1] if start + len(shown) < len(ids) else None


def _position(cursor: str | None) -> queries.Position | None:
    if not cursor:
        return None
    stamp, _, last_id = cursor.partition(".")
    try:
        return datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC), last_id
    except ValueError:
        raise BadCursor from None
