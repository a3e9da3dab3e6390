"""`q20 serve`."""

import errno
import gc
import socket
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

import typer

from app.cli.output import fail, failing_on

BACKLOG = 4096
YOUNG_OBJECTS = 20_000  # between collections; at the usual 700, requests in flight cause many
# Longer than clients and proxies keep an idle connection, so that they are the ones to close it.
KEEP_ALIVE_SECONDS = 75
SILENT_SOCKET_SECONDS = 300  # a trainer answers no ping while its model blocks its event loop


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Run the referee. Its settings are the Q20_* environment variables."""
    listener = _bind(host, port)  # first, so that a busy port doesn't wait for a download

    import uvicorn

    from app.api.connections import LimitedProtocol
    from app.logs import configure_logs
    from app.main import STARTUP_ERRORS, create_app
    from app.services.limits import DRAIN_SECONDS, MAX_BODY_BYTES
    from app.settings import ADMIN_KEY_FILE, load_settings

    with failing_on(*STARTUP_ERRORS):
        settings = load_settings()
        if settings.public is None:
            settings.public = not ip_address(listener.getsockname()[0]).is_loopback
        configure_logs(settings.log_level)
        had_key = settings.known_admin_key()
        app = create_app(settings)
    try:
        listener.listen(BACKLOG)
    except OSError as error:
        fail(_unbound(error, host, port))

    if not had_key:
        kept = settings.data_dir / ADMIN_KEY_FILE
        typer.echo(f"Admin key (shown only now; kept in {kept}): {settings.known_admin_key()}")
    address = f"[{host}]" if ":" in host else host
    typer.echo(f"q20 is ready at http://{address}:{listener.getsockname()[1]}")
    _allow_many_connections()
    gc.freeze()  # or each full collection stalls a request to walk all that was imported
    gc.set_threshold(YOUNG_OBJECTS)
    config = uvicorn.Config(
        app,
        http=LimitedProtocol,
        log_config=None,
        access_log=False,
        proxy_headers=False,  # the application trusts Q20_TRUSTED_PROXIES, and no one by default
        server_header=False,
        ws_max_size=MAX_BODY_BYTES,
        ws_ping_timeout=SILENT_SOCKET_SECONDS,
        ws_per_message_deflate=False,  # messages are short, and each connection would hold buffers
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    # Naming the protocol is what makes asyncio turn off Nagle's delay on accepted connections.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as error:
        fail(_unbound(error, host, port))
    return listener


def _unbound(error: Exception, host: str, port: int) -> str:
    if getattr(error, "errno", None) == errno.EADDRINUSE:
        return f"port {port} is in use: stop what is using it, or choose another with --port"
    return f"can't listen on {host}:{port} ({error}): choose another --host or --port"


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is too few for a thousand sessions."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4 * BACKLOG if hard == resource.RLIM_INFINITY else min(hard, 4 * BACKLOG)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
