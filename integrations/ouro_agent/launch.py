"""What both frameworks need: the files and the shell scripts of one run of ouro."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from shlex import join, quote
from typing import Any

type Flags = dict[str, str | bool | int | float | list[str]]
"""ouro's flags by name, without the dashes. A list repeats its flag."""

type Outcome = dict[str, Any]
"""The `result` event of `ouro --mode json`."""

HAS_NODE = "node -e " + quote(
    'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20020 ? 1 : 0)'
)

# ouro puts a longer stdin into `context`, and Linux refuses a longer argument.
_LONGEST_INLINE = 16_000
_LONGEST_ARGUMENT = 128_000
_RESULT = '{"type":"result"'


def _arguments(flags: Flags) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for key, values in flags.items()
        for name in [key.replace("_", "-")]
        for value in (values if isinstance(values, list) else [values])
        if value is not False
    ]


def outcome_in(output: str) -> Outcome | None:
    last = output.rstrip("\n").rpartition("\n")[2]
    return json.loads(last) if last.startswith(_RESULT) and last.endswith("}") else None


@dataclass(frozen=True)
class Launch:
    """One rollout's ouro. All that it keeps is in `folder`, away from the task's files and from other rollouts."""

    name: str

    @property
    def folder(self) -> str:
        return f"/tmp/ouro-{self.name}"

    @property
    def tarball(self) -> str:
        return f"{self.folder}/ouro.tgz"

    @property
    def ouro(self) -> str:
        return f"{self.folder}/ouro"

    def create(self) -> str:
        return f"mkdir -m 700 {self.folder}"

    def unpack(self) -> str:
        """Installs `tarball` for the `node` on PATH. The package is bundled, so no registry is asked."""
        return f"""set -e
            tar -xzf {self.tarball} -C {self.folder}
            node=$(node -p process.execPath)
            {self._wrap(f'"$node" {self.folder}/package/bin/ouro.js')}"""

    def adopt(self, command: str) -> str:
        """Uses an ouro that is already there."""
        missing = f"There is no {command} where the task runs. Install it there, or set `tarball` to `npm pack`'s file."
        return f"""set -e
            found=$(command -v {quote(command)}) || {{ echo {quote(missing)} >&2; exit 127; }}
            {self._wrap('"$found"')}"""

    def _wrap(self, words: str) -> str:
        # A script of its own, so that the task's PATH stays as it is and nothing can redirect the home.
        return f"""{{ printf '#!/bin/sh\\nOURO_HOME={self.folder}/home exec'; printf " '%s'" {words}; echo ' "$@"'; }} \\
                > {self.ouro}
            chmod +x {self.ouro}
            {self.ouro} --version"""

    def files(self, prompt: str, servers: Mapping[str, object]) -> dict[str, str]:
        """What `run` reads, by path."""
        return {f"{self.folder}/prompt": prompt, f"{self.folder}/mcp.json": json.dumps({"mcpServers": servers})}

    def run(self, prompt: str, *, chosen: Flags, fixed: Flags, events: str) -> str:
        """Runs ouro, writes its events to a file, and prints the outcome. The framework's flags follow the user's."""
        defaults: Flags = {"learn": "session", "mcp-config": f"{self.folder}/mcp.json"}
        arguments = [word for flags in (defaults, chosen, fixed) for word in _arguments(flags)]
        # stdin is preferred: as an argument, the task's words would make ouro a match for the model's `pkill -f`.
        fits = len(prompt.encode("utf-16-le")) > 2 * _LONGEST_INLINE and len(prompt.encode()) <= _LONGEST_ARGUMENT
        task = f'-- "$(cat {self.folder}/prompt)" </dev/null' if fits else f"- <{self.folder}/prompt"
        # Exit 1 with a result is a failed gate or a limit, which is scored. Without one, it is a crash.
        return f"""{self.ouro} {join(arguments)} --mode=json {task} >{quote(events)} &
            echo $! >{self.folder}/pid
            wait $!; code=$?
            rm -f {self.folder}/pid
            tail -n 1 {quote(events)} | grep '^{_RESULT}' && [ $code = 1 ] && code=0
            exit $code"""

    def stop(self) -> str:
        """Ends a run that the framework has stopped waiting for. ouro gives itself 10 s after SIGTERM."""
        return f"""pid=$(cat {self.folder}/pid 2>/dev/null) && kill "$pid" 2>/dev/null || exit 0
            tries=0
            while kill -0 "$pid" 2>/dev/null && [ $((tries += 1)) -le 75 ]; do sleep 0.2; done"""
