"""ouro as an installed agent for Harbor."""

from pathlib import PurePosixPath
from shlex import quote
from typing import Any, override
from uuid import uuid4

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent
from harbor.agents.installed.node_install import nvm_node_install_snippet
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext
from harbor.models.model_api_format import ModelApiFormat
from pydantic import Field, FilePath

from ouro_agent.launch import HAS_NODE, Flags, Launch, outcome_in

_EVENTS = "ouro.jsonl"
_DIALECTS = {
    ModelApiFormat.OPENAI_CHAT_COMPLETIONS: "chat",
    ModelApiFormat.OPENAI_RESPONSES: "responses",
    ModelApiFormat.ANTHROPIC_MESSAGES: "messages",
}
# Where Harbor's name for a provider is not ouro's.
_PROVIDERS = {"amazon-bedrock": "bedrock", "fireworks_ai": "fireworks", "gemini": "google"}


class OuroOptions(InstalledAgentOptions):
    tarball: FilePath | None = Field(default=None, description="The file that `npm pack` made.")
    command: str = Field(default="ouro", description="Without a tarball: an ouro that the environment already has.")
    flags: Flags = Field(default_factory=dict, description="ouro's flags by name, such as `gate` and `max-cost`.")


class Ouro(BaseInstalledAgent):
    capabilities = AgentCapabilities(
        atif=True, base_url=True, reasoning_effort=True, skills=True, mcp_servers=True, mcp_http_headers=True
    )
    MODEL_CONNECTION = ModelConnectionSpec(
        supported_api_formats=list(_DIALECTS),
        api_key_destination_names={"fireworks_ai": "FIREWORKS_API_KEY", "gemini": "GEMINI_API_KEY"},
        base_url_destination_names={"default": None},
    )
    options_model = OuroOptions
    options: OuroOptions

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self._version is not None:
            raise ValueError("ouro is not installed from a registry, so `version` cannot apply. Give a `tarball`.")
        self._launch = Launch(uuid4().hex)

    @staticmethod
    @override
    def name() -> str:
        return "ouro"

    @override
    def get_version_command(self) -> str:
        return f"{self._launch.ouro} --version"

    @override
    async def install(self, environment: BaseEnvironment) -> None:
        launch = self._launch
        await self.exec_as_agent(environment, launch.create())
        if not self.options.tarball:
            await self.exec_as_agent(environment, launch.adopt(self.options.command))
            return
        has_node = (await environment.exec(HAS_NODE)).return_code == 0
        await self.ensure_system_dependencies(environment, ("git", "tar") if has_node else ("git", "tar", "curl"))
        await environment.upload_file(self.options.tarball, launch.tarball)
        await self.exec_as_root(environment, f"chmod a+r {launch.tarball}")
        get_node = "" if has_node else f"{nvm_node_install_snippet()} || exit\n"
        await self.exec_as_agent(environment, get_node + launch.unpack())

    def route(self) -> tuple[Flags, dict[str, str]]:
        """The flags and the variables that take ouro to the trial's model."""
        connection = self.model_connection
        if not connection.model_id:
            raise ValueError("ouro needs a model. Pass --model PROVIDER/ID.")
        dialect = _DIALECTS[connection.model_api_format] if connection.model_api_format else None
        url = connection.user_supplied_base_url
        if not url:
            provider = _PROVIDERS.get(connection.provider or "", connection.provider)
            model = f"{provider}/{connection.model_id}" if provider else connection.model_id
            return {"model": model, "dialect": dialect or False}, dict(connection.env)

        dialect = dialect or ("messages" if connection.provider == "anthropic" else "chat")
        if dialect == "messages":
            url = url.rstrip("/").removesuffix("/v1") + "/v1"
        # A vendor's key goes to another address only if the user named it, or set the vendor's own URL variable.
        named = self._model_api_key_name or connection.base_url_source_name
        key = connection.api_key if named else self._get_env("OURO_API_KEY")
        return {"model": connection.model_id, "base-url": url, "dialect": dialect}, {"OURO_API_KEY": key or ""}

    def _servers(self) -> dict[str, object]:
        references = self.mcp_header_env.refs
        return {
            server.name: {"command": server.command, "args": server.args}
            if server.transport == "stdio"
            else {
                "type": server.transport,
                "url": server.url,
                "headers": {header: f"${{{name}}}" for header, name in references.get(server.name, {}).items()},
            }
            for server in self.mcp_servers
        }

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        launch, logs = self._launch, self.environment_logs_dir
        prompt = self.render_instruction(instruction)
        fixed, env = self.route()
        fixed |= {"thinking": self.options.reasoning_effort or False, "skill": self.skills_dir or False}
        for path, text in launch.files(prompt, self._servers()).items():
            name = PurePosixPath(path).name
            await self._upload_config_text(environment, content=text, remote_path=path, filename=name)
        script = launch.run(prompt, chosen=self.options.flags, fixed=fixed, events=str(logs / _EVENTS))
        try:
            await self.exec_as_agent(environment, script, env=env | self.mcp_header_env.env)
        finally:
            # At a timeout Harbor only stops waiting, and the agent would work on while the tests run.
            await environment.exec(launch.stop())
            trajectory = quote(str(logs / "trajectory.json"))
            exported = await environment.exec(f"{launch.ouro} export --format atif --out {trajectory}")
            if exported.return_code != 0:
                self.logger.warning("ouro wrote no trajectory: %s", exported.stderr or exported.stdout)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        events = self.logs_dir / _EVENTS
        outcome = outcome_in(events.read_text("utf-8", "replace")) if events.exists() else None
        if outcome is None:
            return
        usage = outcome["usage"]
        context.n_input_tokens = usage["input"] + usage["cacheRead"] + usage["cacheWrite"]
        context.n_cache_tokens = usage["cacheRead"]
        context.n_output_tokens = usage["output"]
        context.cost_usd = outcome["cost"]
        context.metadata = {"ouro": outcome}
