"""`tickbridge serve`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from bridge.address import LOOPBACK
from bridge.cli import options
from bridge.daemon.limits import Limits
from bridge.secret import read_token

if TYPE_CHECKING:
    from bridge.daemon.settings import Settings


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = LOOPBACK,
    port: options.Port = 3400,
    controller: options.Controller = None,
    actions: options.Actions = None,
    seed: options.Seed = None,
    brain: options.Brain = None,
    frozen: options.Frozen = False,
    state: options.State = None,
    record: options.Record = None,
    web: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="PORT", help="Show the sessions on a page, on loopback."),
    ] = None,
    token_file: options.TokenFile = None,
    log_json: Annotated[bool, Option("--log-json", help="Log a JSON object a line.")] = False,
    max_line: Annotated[int, Option(min=256, help="Bytes in a message.")] = Limits.line,
    max_sessions: Annotated[int, Option(min=1, help="Connected at once.")] = Limits.sessions,
    max_agents: Annotated[int, Option(min=1, help="In all sessions.")] = Limits.agents,
    max_unsent: Annotated[int, Option(min=1024, help="Bytes of unread replies.")] = Limits.unsent,
    max_saved: Annotated[int, Option(min=0, help="Unnamed sessions on disk.")] = Limits.saved,
    hello_timeout: Annotated[float, Option(min=0.1, help="Seconds.")] = Limits.hello_seconds,
    idle_timeout: Annotated[float, Option(min=0.1, help="Seconds.")] = Limits.idle_seconds,
) -> None:
    """Run the daemon, with a learner for each engine that connects."""

    from bridge import logs, loop
    from bridge.daemon.settings import Settings
    from bridge.storage.brain import choose_learner, starting_brain
    from controllers.seeds import fresh_seed

    logs.configure(json=log_json)
    saved = starting_brain(brain, frozen=frozen)
    spec, actions = choose_learner(controller, actions, saved)
    settings = Settings(
        spec,
        actions,
        seed=fresh_seed() if seed is None else seed,
        host=host,
        port=port,
        token=read_token(token_file),
        state=options.state_folder(state),
        brain=brain,
        frozen=frozen,
        record=record,
        limits=Limits(
            max_line, max_sessions, max_agents, hello_timeout, idle_timeout, max_unsent, max_saved
        ),
    )
    loop.run(_serve_until_stopped(settings, web))


async def _serve_until_stopped(settings: "Settings", web: int | None) -> None:
    import contextlib
    import gc

    import structlog

    from bridge import loop
    from bridge.daemon import server

    log = structlog.get_logger()
    with loop.stop_on_signal() as stop:
        async with server.serve(settings) as daemon, contextlib.AsyncExitStack() as extras:
            ready = f"listening on {daemon.address}"
            if web is not None:
                from bridge.web.server import serve_page
                from bridge.web.sessions import SessionsPage

                page = serve_page(SessionsPage(daemon), web)
                ready += f"\npage at {await extras.enter_async_context(page)}"
            gc.freeze()  # a full collection would otherwise stall ticks while it walks the compiler
            print(ready, flush=True)
            log.info(
                "serving",
                controller=str(settings.controller),
                seed=settings.seed,
                state=str(settings.state),
            )
            await stop.wait()
    log.info("stopped")
