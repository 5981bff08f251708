"""Prometheus metrics. No label ever holds an asset or free text."""

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4 as CONTENT_TYPE

from streams.metrics.process import Metrics

__all__ = ["CONTENT_TYPE", "Metrics"]
