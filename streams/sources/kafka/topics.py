import contextlib
from collections.abc import Iterable
from typing import Any, Protocol

from kafka import KafkaAdminClient, KafkaConsumer
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError

from streams.sources.kafka.cluster import Cluster

Partition = tuple[str, int]


class TopicRecord(Protocol):
    """What the three client libraries' records have in common."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    """In milliseconds."""
    value: bytes | None


def open_admin(cluster: Cluster) -> Any:
    with cluster.asking("reach"):
        return KafkaAdminClient(**cluster.blocking_options())


def open_reader(cluster: Cluster) -> Any:
    """Open a consumer that is in no group and commits nothing."""
    with cluster.asking("reach"):
        return KafkaConsumer(
            **cluster.blocking_options(),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            allow_auto_create_topics=False,
        )


def create_missing(cluster: Cluster, names: Iterable[str], partitions: int) -> None:
    """Create those of the topics that do not exist, with the brokers' default replication."""
    topics = cluster.topics
    # One partition keeps a later answer after an earlier one, and a mode change is in force
    # for however long it says, so neither topic is spread or trimmed.
    kept = {"num_partitions": 1, "configs": {"retention.ms": "-1"}}
    layouts: dict[str, dict[str, Any]] = {
        topics.incidents: {"num_partitions": partitions},
        topics.modes: kept,
        topics.labels: kept,
        topics.decisions: {"num_partitions": partitions},
        topics.rejects: {"num_partitions": 1},
    }
    with contextlib.closing(open_admin(cluster)) as admin:
        with cluster.asking("list the topics of"):
            missing = sorted(set(names) - set(admin.list_topics()))
        for name in missing:
            with cluster.asking(f"create the topic {name} on"):
                with contextlib.suppress(TopicAlreadyExistsError):  # Another worker was quicker.
                    admin.create_topics({name: layouts[name]})
                admin.wait_for_topics([name])


def cautions(cluster: Cluster) -> list[str]:
    """Say which settings of the input topics can lose events before a worker reads them."""
    topics = cluster.topics
    names = [topics.modes, *topics.shared]
    with contextlib.closing(open_admin(cluster)) as admin, cluster.asking("read the settings of"):
        wanted = [ConfigResource("topic", name) for name in names]
        found = admin.describe_configs(wanted, config_filter="all").get("topic", {})
    said = []
    for name in names:
        settings = {key: entry["value"] for key, entry in found.get(name, {}).items()}
        if not settings:
            said.append(f"cannot check the settings of {name}; that needs DescribeConfigs on it")
        elif "compact" in settings["cleanup.policy"]:
            said.append(
                f"{name} is compacted, so events that share a key can be lost; "
                "set cleanup.policy=delete"
            )
        if name == topics.modes:
            said += [
                f"{name} has {key}={settings[key]}, so a mode change can be deleted while it is "
                f"still in force; set {key}=-1"
                for key in ("retention.ms", "retention.bytes")
                if settings.get(key, "-1") != "-1"
            ]
    return said
