from sample_tasks.taskset import SampleTaskset

__all__ = ["SampleTaskset"]
