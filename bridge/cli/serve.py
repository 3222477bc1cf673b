"""`tickbridge serve`."""

from typing import Annotated

from typer import Option

from bridge.address import LOOPBACK, Address
from bridge.cli import options
from bridge.daemon.limits import Limits
from bridge.signals import nothing_to_wind_down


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
    max_sessions: Annotated[
        int, Option(min=1, help="Sessions connected at once.")
    ] = Limits.sessions,
    max_agents: Annotated[int, Option(min=1, help="Agents in all sessions.")] = Limits.agents,
    max_state: Annotated[
        int, Option(min=1, help="Megabytes of all connected learners.")
    ] = Limits.state_mb,
    max_unsent: Annotated[int, Option(min=1024, help="Bytes of unread replies.")] = Limits.unsent,
    max_saved: Annotated[int, Option(min=0, help="Unnamed sessions on disk.")] = Limits.saved,
    hello_timeout: Annotated[
        float, Option(min=0.1, help="Seconds to wait for a hello.")
    ] = Limits.hello_seconds,
    idle_timeout: Annotated[
        float, Option(min=0.1, help="Seconds between messages.")
    ] = Limits.idle_seconds,
) -> None:
    """Run the daemon, with a learner for each engine that connects."""
    with nothing_to_wind_down():
        from bridge import logs
        from bridge.daemon.learners import check_at_start
        from bridge.serving import serve_until_stopped, settings_from

        logs.configure(json=log_json)
        settings = settings_from(
            controller,
            host=host,
            port=port,
            actions=actions,
            seed=seed,
            brain=brain,
            frozen=frozen,
            state=state,
            record=record,
            token_file=token_file,
            max_line=max_line,
            max_sessions=max_sessions,
            max_agents=max_agents,
            max_state=max_state,
            max_unsent=max_unsent,
            max_saved=max_saved,
            hello_timeout=hello_timeout,
            idle_timeout=idle_timeout,
        )
        check_at_start(settings)  # here already, as it may compile for a while
    serve_until_stopped(settings, web, _announce)


def _announce(address: Address, page: str | None) -> None:
    print(f"listening on {address}" + (f"\npage at {page}" if page else ""), flush=True)
