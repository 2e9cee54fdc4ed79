"""A verifiers taskset for the integration tests. They give the prompts, and every answer is 42."""

import verifiers.v1 as vf
from pydantic import Field

from sample_tasks.vault import Vault


class SampleTaskConfig(vf.TaskConfig):
    tools: vf.ToolsetConfig | None = None


class SampleTask(vf.Task[vf.TaskData, vf.State, SampleTaskConfig]):
    @classmethod
    def toolsets(cls, config: SampleTaskConfig) -> list[vf.Toolset[vf.ToolsetConfig]]:
        return [Vault(config.tools)] if config.tools else []

    @vf.reward(weight=1.0)
    async def correct(self, trace: vf.Trace[vf.TaskData]) -> float:
        return float(trace.last_reply == "42")

    @vf.metric
    async def branches(self, trace: vf.Trace[vf.TaskData]) -> float:
        return len(trace.branches)

    @vf.metric
    async def files(self, runtime: vf.Runtime) -> float:
        return len((await runtime.run(["ls", "-A"], {})).stdout.splitlines())


class SampleConfig(vf.TasksetConfig):
    rows: list[vf.TaskData] = Field(default_factory=list)
    task: SampleTaskConfig = SampleTaskConfig()


# verifiers bounds the task type by its default configuration, which is invariant.
class SampleTaskset(vf.Taskset[SampleTask, SampleConfig]):  # type: ignore[type-var]
    def load(self) -> list[SampleTask]:
        return [SampleTask(row, self.config.task) for row in self.config.rows]
