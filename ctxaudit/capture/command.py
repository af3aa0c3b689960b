"""Runs the user's command behind the proxies, as if nothing stood in between."""

import asyncio
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import httpx2

from ctxaudit.capture.proxy import Proxy
from ctxaudit.capture.tape import Tape
from ctxaudit.capture.upstreams import kept_behaviour, proxy_exemption
from ctxaudit.errors import UsageError

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP)


class CannotRun(Exception):
    """The command did not start. `status` is what a shell would exit with."""

    def __init__(self, program: str, reason: str, status: int) -> None:
        super().__init__(f"cannot run {program!r}: {reason}.")
        self.status = status


def locate(program: str) -> None:
    """Finds a mistyped command before an earlier recording is overwritten for it."""
    if shutil.which(program) is None:
        if os.sep in program and Path(program).exists():
            raise CannotRun(program, "not executable", 126)
        raise CannotRun(program, "command not found", 127)


def run_recorded(command: Sequence[str], upstreams: Mapping[str, httpx2.URL], tape: Tape) -> int:
    """The command's exit status, or 128 plus the signal that ended it."""

    async def run() -> int:
        async with AsyncExitStack() as stack:
            client = await stack.enter_async_context(_upstream_client())
            environment = os.environ | proxy_exemption() | kept_behaviour(upstreams)
            for variable, upstream in upstreams.items():
                proxy = Proxy(upstream, client, tape)
                environment[variable] = await stack.enter_async_context(proxy.listening())
            return await _supervise(command, environment)

    status = asyncio.run(run())
    return status if status >= 0 else 128 - status


def _upstream_client() -> httpx2.AsyncClient:
    """Timeouts and concurrency are left to the command's own client."""
    try:
        return httpx2.AsyncClient(timeout=None, limits=httpx2.Limits(max_connections=None))
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):
        raise UsageError(
            "cannot use the network settings: check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY"
            " and SSL_CERT_FILE. A SOCKS proxy needs the socksio package."
        ) from None


async def _supervise(command: Sequence[str], environment: Mapping[str, str]) -> int:
    def pass_on(number: signal.Signals) -> None:
        # The terminal signals the command itself, and to many a second Ctrl-C means "abort".
        if not (number in _FROM_KEYBOARD and _in_foreground()):
            child.send_signal(number)

    # Handlers run on the loop, so none runs before `child` exists.
    for number in _PASSED_ON:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(number, pass_on, number)
    try:
        child = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise CannotRun(command[0], str(error.strerror).lower(), 126) from None
    return await asyncio.to_thread(child.wait)


def _in_foreground() -> bool:
    with suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
