"""What `worker` and `send` share: from settings to a Kafka cluster."""

import logging

import click

from agent.errors import SituateError
from situate.settings.kafka import KafkaSettings
from streams.sources.kafka.cluster import Cluster, Login, Topics, tls_context

broker_option = click.option(
    "--broker", metavar="HOST:PORT", help=KafkaSettings.model_fields["broker"].description
)


def make_cluster(settings: KafkaSettings) -> Cluster:
    _quieten_libraries()
    files = (settings.kafka_ca_file, settings.kafka_cert_file, settings.kafka_key_file)
    if settings.kafka_key_file and not settings.kafka_cert_file:
        raise SituateError("kafka_key_file is set, so kafka_cert_file is needed too")
    return Cluster(
        brokers=settings.broker,
        topics=Topics.under(settings.topic_prefix),
        group=settings.kafka_group or settings.topic_prefix,
        session_seconds=settings.kafka_session_seconds,
        tls=tls_context(*files) if settings.kafka_tls or any(files) else None,
        login=_login(settings),
    )


def _login(settings: KafkaSettings) -> Login | None:
    mechanism, username = settings.kafka_sasl_mechanism, settings.kafka_username
    if mechanism and username and settings.kafka_password:
        return Login(mechanism, username, settings.kafka_password.get_secret_value())
    names = ["kafka_sasl_mechanism", "kafka_username", "kafka_password"]
    missing = [name for name in names if not getattr(settings, name)]
    if missing != names:
        raise SituateError(f"signing in to Kafka also needs {' and '.join(missing)}")
    return None


def _quieten_libraries() -> None:
    """Mute the Kafka clients, which log each retry and, at debug level, the password."""
    logging.getLogger("kafka").setLevel(logging.WARNING)
    logging.getLogger("kafka").propagate = False
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    for name in ("faust", "mode"):
        logging.getLogger(name).setLevel(logging.ERROR)
